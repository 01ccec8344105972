"""What a piece of a request's evaluation depends on, so that it can stand for the same in another."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from unwind_analysis import ir
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.shapes.contract import Location

InputKey = tuple[Location, tuple[str, ...]]
Answer = TypeVar("Answer")
# A function of a route, with what else it is given.
Question = tuple[Callable[..., object], tuple[Hashable, ...]]


@dataclass(slots=True)
class Watch:
    """What was `asked` about the route, the functions `entered` and the inputs `sought`.

    One that `is_particular` has looked at the route as a whole.
    """

    asked: dict[Question, object] = field(default_factory=dict)
    entered: set[ir.Site] = field(default_factory=set)
    sought: set[InputKey] = field(default_factory=set)
    is_particular: bool = False


class Watched:
    """The side of an exchange that shows its route, and keeps track of what was learnt of it."""

    def __init__(self, linked: LinkedRoute) -> None:
        self._linked = linked
        # It goes up whenever the request is looked at or answered, which tells the calls that do neither.
        self.uses = 0
        # What has been asked about the route, and whether all of it was looked at.
        self.asked: dict[Question, object] = {}
        self.is_particular = False
        self.entered: set[ir.Site] = set()
        # The inputs that the code has looked for, whether or not they were there.
        self.sought: set[InputKey] = set()

    @property
    def linked(self) -> LinkedRoute:
        self.uses += 1
        self.is_particular = True
        return self._linked

    @property
    def method(self) -> str:
        return self.ask(method_of)

    def ask(self, question: Callable[..., Answer], *given: Hashable) -> Answer:
        """Learn one thing about the route. What follows from it holds for any with the same answer."""
        self.uses += 1
        answer = self.asked[question, given] = question(self._linked, *given)
        return answer

    @contextmanager
    def watching(self) -> Iterator[Watch]:
        """Collect what the work within depends on. It counts for the work around it too."""
        outer, own = Watch(self.asked, self.entered, self.sought, self.is_particular), Watch()
        self.asked, self.entered, self.sought, self.is_particular = own.asked, own.entered, own.sought, False
        try:
            yield own
        finally:
            own.is_particular = self.is_particular
            self.asked, self.entered, self.sought = outer.asked, outer.entered, outer.sought
            self.is_particular |= outer.is_particular
            self.depend_on(own)

    def depend_on(self, watch: Watch) -> None:
        self.asked |= watch.asked
        self.entered |= watch.entered
        self.sought |= watch.sought


def method_of(linked: LinkedRoute) -> str:
    return linked.method
