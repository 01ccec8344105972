"""What a request or a function does, step by step. `docs/flows.md` describes the steps."""

from collections.abc import Iterator
from typing import Literal

from unwind_model.spec import Node, Provenance

StepKind = Literal[
    "guard",
    "middleware",
    "handler",
    "call",
    "condition",
    "loop",
    "catch",
    "transaction",
    "validate",
    "read",
    "write",
    "job",
    "event",
    "http",
    "config",
    "convert",
    "compute",
    "throw",
    "respond",
    "return",
]
# Why a call has no steps of its own.
Ending = Literal["library", "unresolved", "cycle", "depth", "budget"]
# How often `unwind trace` saw a step run.
Run = Literal["hot", "exercised", "never"]

# What a handler's parameter stands for, if that is no part of the request.
CALLER = "caller"
PROVIDED = "provided"

# What a step does to the world outside the code, or learns of it.
EFFECTS: frozenset[StepKind] = frozenset(
    {"transaction", "validate", "read", "write", "job", "event", "http", "config", "throw", "respond"}
)


class Step(Node):
    """Expressions are stack-neutral. `result` is the name that later expressions know its result by."""

    kind: StepKind
    name: str | None = None
    # The id of the function that it runs, or of the entity that it reads or writes.
    target: str | None = None
    table: str | None = None
    action: str | None = None
    status: str | None = None
    expression: str | None = None
    values: dict[str, str] | None = None
    # The parameters of a call that are given their caller's value of the same name.
    shared: list[str] | None = None
    # What a read or a write `gives`, with its `order`, `limit`, `offset`, `columns` or `row`.
    query: dict[str, str] | None = None
    # What the function that it runs does beside its steps, such as setting a cookie.
    unshown: list[str] | None = None
    result: str | None = None
    ending: Ending | None = None
    run: Run | None = None
    file: str | None = None
    line: int | None = None
    steps: "list[Step] | None" = None
    otherwise: "list[Step] | None" = None

    def walk(self) -> "Iterator[Step]":
        yield self
        for inner in (*(self.steps or ()), *(self.otherwise or ())):
            yield from inner.walk()


class Flow(Node):
    """`id` is that of its endpoint or its function."""

    id: str
    title: str
    depth: int
    steps: list[Step]
    # The files whose steps a traced run no longer speaks for.
    changed_since_run: list[str] | None = None

    def walk(self) -> Iterator[Step]:
        return (one for step in self.steps for one in step.walk())


class Operation(Node):
    """Behaviour that is more than an accessor or a single CRUD shape. `reason` says what makes it so.

    `function` is the id of its code, and `reads` and `writes` are entities' ids. A handler has `endpoints`,
    and any other function `parameters`.
    """

    id: str
    name: str
    kind: Literal["sequence", "custom"]
    reason: str
    function: str | None
    parameters: list[str] | None
    endpoints: list[str]
    reads: list[str]
    writes: list[str]
    steps: list[Step]
    unshown: list[str] | None = None
    confidence: float
    provenance: list[Provenance]
