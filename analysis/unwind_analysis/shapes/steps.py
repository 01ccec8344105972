"""The steps of a flow, before they have positions. Once their flow is done, no one changes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis import ir
from unwind_model.flows import Ending, StepKind


class Function(NamedTuple):
    """A function of the project. A method's `name` has its class's before it."""

    name: str
    at: ir.Site
    is_method: bool


@dataclass(slots=True, eq=False)
class Step:
    """Its place is `at` or, for a statement that has no site, the next `word` in the function `within`.

    `entity` is an entity's declaration, or else its name or its table's.
    """

    kind: StepKind
    name: str | None = None
    entity: ir.Site | str | None = None
    action: str | None = None
    status: str | None = None
    expression: str | None = None
    values: dict[str, str] = field(default_factory=dict)
    passed: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    query: dict[str, str] = field(default_factory=dict)
    # What a handler's parameters stand for, where its steps go by their names.
    bindings: dict[str, str] = field(default_factory=dict)
    # What its function does beside its steps. Of a computed value, the library's call that gives it.
    unshown: list[str] = field(default_factory=list)
    result: str | None = None
    function: Function | None = None
    ending: Ending | None = None
    at: ir.Site | None = None
    word: str | None = None
    within: ir.Site | None = None
    # It is kept only for the sake of an effect within it.
    is_minor: bool = False
    steps: "list[Step]" = field(default_factory=list)
    otherwise: "list[Step]" = field(default_factory=list)

    def walk(self) -> "Iterator[Step]":
        pending = [self]
        while pending:
            step = pending.pop()
            yield step
            pending += reversed((*step.steps, *step.otherwise))


class Edge(NamedTuple):
    """A call, as it was made. `callee` is a function, or else a name, and `ending` says whose."""

    caller: Function | None
    callee: Function | str
    at: ir.Site | None
    ending: Ending | None


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """`steps` are tidied for reading. `calls` are all that were made."""

    steps: tuple[Step, ...] = ()
    calls: tuple[Edge, ...] = ()

    def walk(self) -> Iterator[Step]:
        return (one for step in self.steps for one in step.walk())
