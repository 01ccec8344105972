"""What a piece of a request's evaluation depends on, so that it can stand for the same in another."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.shapes.contract import Location

# A function of a route, with what else it is given.
Question = tuple[Callable[..., object], tuple[Hashable, ...]]


@dataclass(slots=True)
class Watch:
    """What was `asked` about the route, the functions `entered` and the inputs `sought`.

    One that `is_particular` has looked at the route as a whole.
    """

    asked: dict[Question, object] = field(default_factory=dict)
    entered: set[ir.Site] = field(default_factory=set)
    sought: set[tuple[Location, tuple[str, ...]]] = field(default_factory=set)
    is_particular: bool = False
