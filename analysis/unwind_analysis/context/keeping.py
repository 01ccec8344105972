"""Recognise the register's gaps among those just found, so that each keeps its id and its answers."""

from collections.abc import Callable, Hashable, Sequence

from unwind_analysis.context.disputes import is_raised, with_raised
from unwind_analysis.context.making import gap_id
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.saved.pairing import Rounds
from unwind_model.gaps import Gap

FROM_HISTORY = ("churn", "single-author")


def joined(stored: Sequence[Gap], found: list[Gap], nodes: Nodes, *, has_history: bool) -> list[Gap]:
    """Without a history, what was found in it stays."""
    known = [
        one.model_copy(update={"nodes": sorted({nodes.current.get(name, name) for name in one.nodes})})
        for one in stored
    ]
    scanned = [one for one in known if not is_raised(one)]
    rounds = Rounds(scanned, found)
    for key in _KEYS:
        rounds.pair_by(key)
    matching = rounds.matching(scanned, found)
    gaps = [one for one in known if is_raised(one)]
    for old, new in matching.pairs:
        kept = {"id": old.id, "answers": old.answers, **(old.model_extra or {})}
        gaps.append(new.model_copy(update=kept | ({} if has_history else {"people": old.people})))
    for old in matching.gone:
        # One that a person wrote has no fingerprint, and no scan can tell that it is gone.
        stays = not old.fingerprint or (old.kind in FROM_HISTORY and not has_history)
        # No finder reports what only dropped nodes have, and an answer may be why they are dropped.
        is_settled = old.status == "answered" and {nodes.priorities.get(one) for one in old.nodes} == {"DONT"}
        gaps.append(old if stays or is_settled else old.model_copy(update={"status": "gone"}))
    taken = {one.id for one in gaps}
    for new in matching.added:
        name = new.id
        while name in taken:
            name = gap_id(name)
        taken.add(name)
        gaps.append(new.model_copy(update={"id": name}))
    return with_raised(gaps)


def _with_what(mark: Callable[[Gap], tuple[object, ...]]) -> Callable[[Gap], Hashable]:
    return lambda gap: gap.fingerprint and (own := mark(gap)) and (gap.fingerprint.partition(".")[0], own)


def _names(gap: Gap) -> tuple[str, ...]:
    return tuple(sorted(one.split(":", 2)[-1] for one in gap.nodes))


def _files(gap: Gap) -> tuple[str, ...]:
    # Two endpoints of one file are alike in all that a dead one's fingerprint says.
    is_telling = gap.kind in ("rule", "constant", "todo") and gap.status != "gone"
    return tuple(one.file for one in gap.evidence[:1] if one.file and is_telling)


# A fingerprint outlasts a move. After a rename, the same matter is known by its nodes or by its file.
_KEYS: tuple[Callable[[Gap], Hashable], ...] = (
    lambda gap: gap.fingerprint,
    _with_what(_names),
    _with_what(_files),
)
