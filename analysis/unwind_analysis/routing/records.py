"""What framework models record. Nothing here holds a position in a file.

Routing never looks at the values in a record. They are kept for the reading of payloads and guards.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Conditions, Value, next_serial

ANY = "ANY"

BodyId = tuple[str, ir.BodyKey]


class Place(NamedTuple):
    """A call, one of its arguments, or a literal within an argument that is an object."""

    call: ir.Site
    argument: int | None = None
    literal: ir.Site | None = None


class Variant(NamedTuple):
    """One path that a framework's pattern stands for. `patterns` constrain its parameters."""

    template: str
    patterns: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Piece:
    """One part of a full path. `reason` says why its template has a gap."""

    template: str
    place: Place
    # Where the path is written, if that is another call, as in `route("/x").get(…)`.
    written_at: Place | None = None
    written: str = ""
    patterns: tuple[tuple[str, str], ...] = ()
    sources: tuple[ir.Site, ...] = ()
    is_static: bool = True
    assumed: str | None = None
    reason: str | None = None
    conditions: Conditions = ()


class Callee(NamedTuple):
    """A handler or a middleware. `definition` is set if it is a function of the project."""

    name: str | None
    place: Place | None = None
    definition: ir.Site | None = None
    is_method: bool = False
    conditions: Conditions = ()
    value: Value | None = None
    # It runs once the framework has validated the request.
    follows_validation: bool = False


@dataclass(slots=True, kw_only=True)
class Record:
    """`conditions` are those that arose after the router was made. `swept` is the sweep's run, if any."""

    piece: Piece
    middleware: tuple[Callee, ...] = ()
    conditions: Conditions = ()
    swept: BodyId | None = None
    is_hidden: bool = False
    skips_prefix: bool = False
    # More than the method and the path select it: a host, a header, a media type or a constraint's code.
    is_selective: bool = False
    # Prefixes that it has beyond its router's, from a view of that router.
    bases: tuple[Piece, ...] = ()
    serial: int = field(default_factory=next_serial)


@dataclass(slots=True, kw_only=True)
class Route(Record):
    """`methods` is empty if they are not known."""

    methods: tuple[str, ...]
    handler: Callee
    # Whether it also serves the paths below its own, which its template does not show.
    is_prefix: bool = False
    # A library's route that projects replace on purpose, by putting their own before it.
    is_replaceable: bool = False
    # What else its registration says, under names of the framework's choosing.
    options: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, kw_only=True)
class Mount(Record):
    """Without a child, `reason` says why it is not known. An isolated child gets no inherited middleware."""

    child: Router | None
    reason: str | None = None
    is_isolated: bool = False
    # Whether the unknown child comes from a library.
    is_foreign: bool = False
    # Whether the mount's path takes the place of the child's own prefix.
    replaces_prefix: bool = False
    # Whether the child's records are copied, so that those which it gets later are not served.
    is_copy: bool = False
    # Whether the child's middleware is kept from the routes that come after the mount.
    confines_uses: bool = False
    # The template that selects a child which sees the request's whole path, less `piece` and what earlier
    # such mounts have cut off.
    gate: str | None = None
    # Whether the child behind a gate sees only the path below this router's own.
    keeps_prefix: bool = False


@dataclass(slots=True, kw_only=True)
class Use(Record):
    """Middleware for later routes under a path, or a foreign application that serves the path."""

    # Whether it applies to the path alone, and to nothing below it.
    is_exact: bool = False
    method: str | None = None


class FormerPath(NamedTuple):
    """Earlier versions of the API serve the route at `current` under another path."""

    current: str
    methods: tuple[str, ...]
    piece: Piece


@dataclass(slots=True, eq=False)
class Router:
    """`wrappers` run for everything below; `inherited` stops at an isolated mount.

    A router that `is_adrift` was not seen being made: it stands in for a value of a router's type.
    """

    framework: str
    at: ir.Site
    is_app: bool
    born: Conditions
    swept: BodyId | None
    keeps_trailing_slash: bool
    records: list[Record] = field(default_factory=list)
    prefixes: list[Piece] = field(default_factory=list)
    wrappers: list[Callee] = field(default_factory=list)
    inherited: list[Callee] = field(default_factory=list)
    former_paths: list[FormerPath] = field(default_factory=list)
    # What applies to all of its routes, such as error handlers, under names of the framework's choosing.
    options: dict[str, list[Value]] = field(default_factory=dict)
    is_hidden: bool = False
    is_adrift: bool = False
    listens: bool = False
    passed_to: str | None = None

    @property
    def is_dead(self) -> bool:
        return any(condition.is_dead for condition in self.born)
