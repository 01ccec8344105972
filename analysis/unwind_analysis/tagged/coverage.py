"""Documentation coverage: the scanned ids, minus those of which a person has written something."""

from collections.abc import Collection
from typing import NamedTuple

from unwind_analysis.tagged.pages import Item
from unwind_analysis.tagged.reading import Docs
from unwind_analysis.tagged.targets import kind_of, targets_in
from unwind_model.ids import file_of
from unwind_model.spec import Spec


class Coverage(NamedTuple):
    """These are ids, in the Spec's order. `stale` ones are anchored to, and name no node.

    `tagged` are among the `documented`, and `stubs` among the `missing`.
    """

    documented: list[str]
    missing: list[str]
    stale: list[str]
    tagged: list[str]
    stubs: list[str]

    @property
    def total(self) -> int:
        return len(self.documented) + len(self.missing)

    @property
    def share(self) -> float:
        """From 0 to 1. Where there is nothing to document, nothing is missing."""
        return len(self.documented) / self.total if self.total else 1.0


def coverage_of(spec: Spec, docs: Docs, ids: Collection[str] | None = None) -> Coverage:
    """With `ids`, only those count, and the stale anchors that name one of them or one of their files."""
    targets, stale = targets_in(spec), []
    anchored: dict[str, list[Item]] = {}
    for item in docs.items:
        if target := targets.find(item.id):
            anchored.setdefault(target.id, []).append(item)
        elif kind_of(item.id) != "operation" or "operations" not in (spec.omitted or ()):
            stale.append(item.id)
    counted = dict.fromkeys(one.id for one in targets.all if one.kind != "field")
    if ids is not None:
        wanted = {target.id if (target := targets.find(one)) else one for one in ids}
        files = set(map(file_of, ids)) - {None}
        counted = dict.fromkeys(one for one in counted if one in wanted)
        stale = [one for one in stale if one in wanted or file_of(one) in files]
    done = {name for name, items in anchored.items() if any(one.is_documented for one in items)}
    return Coverage(
        documented=[one for one in counted if one in done],
        missing=[one for one in counted if one not in done],
        stale=list(dict.fromkeys(stale)),
        tagged=[one for one in counted if any(item.tag for item in anchored.get(one, ()))],
        stubs=[one for one in counted if one in anchored and one not in done],
    )
