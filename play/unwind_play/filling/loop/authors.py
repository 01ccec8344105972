"""Tell who wrote each hole's body, and which holes a counterexample is put to."""

from collections.abc import Mapping
from typing import Literal

from unwind_analysis.text import Text
from unwind_play.filling.answers import body_of, fingerprint_of
from unwind_play.filling.in_target import InTarget
from unwind_play.filling.log import CONVENTION
from unwind_play.filling.loop.trials import Trial
from unwind_play.holes import SENTINEL, Hole
from unwind_play.programs import Code
from unwind_play.targets.state import State

Author = Literal["nobody", "convention", "model", "person"]


def author_of(
    hole: Hole, text: Text, state: State, judge: InTarget, logged: Mapping[tuple[str, str], str]
) -> Author:
    """A body is a person's unless it is known to be just what Unwind put there, formatting aside."""
    path, body = hole.marker.path, body_of(hole, text)
    fingerprint = fingerprint_of(path, body.splitlines())
    generated = fingerprint in (state.files[path].holes.get(hole.id, []) if path in state.files else [])
    if not hole.is_filled:
        # Someone has begun to write in one that has more than its placeholder.
        is_bare = all(SENTINEL in one for one in body.splitlines() if one.strip())
        return "nobody" if generated or is_bare else "person"
    convention = judge.convention_for(hole)
    if generated or (isinstance(convention, Code) and fingerprint_of(path, convention.lines) == fingerprint):
        return "convention"
    by = logged.get((hole.id, fingerprint))
    return "person" if by is None else "convention" if by == CONVENTION else "model"


def suspects_of(
    trial: Trial, holes: Mapping[str, Hole], authors: Mapping[str, Author], *, is_stuck: bool
) -> list[str]:
    """The likeliest are asked first, and all that may be asked once that has not helped."""
    unfilled = [one for one in trial.near if one in holes and not holes[one].is_filled]
    if unfilled and not trial.is_blocking:
        return [one for one in unfilled if authors[one] == "nobody"]
    allowed = ("model",) if trial.is_blocking else ("model", "convention")
    near, far = ([one for one in own if authors.get(one) in allowed] for own in (trial.near, trial.far))
    if is_stuck:
        return [*near, *far]
    writers = [one for one in far if holes[one].attributes.get("kind") != "auth"]
    by_model = ([one for one in own if authors[one] == "model"] for own in (near, writers))
    return next(filter(None, by_model), near or far)
