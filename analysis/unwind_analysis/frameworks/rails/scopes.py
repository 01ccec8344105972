"""The scope that the mapper is in, and how the options of `scope` change it.

A path is a tuple of pieces, one for each call that gave a part of it. Until a route is recorded, a piece is
only `written` in Rails' syntax, with a gap for what is not known.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    Const,
    Library,
    Obj,
    Pattern,
    Unknown,
    Value,
    is_none,
    unknown_from,
)
from unwind_analysis.frameworks.rails.ruby import SHAPING_OPTIONS, Options, is_set, options_of
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.records import Callee, Piece, Place

Path = tuple[Piece, ...]

# The options that a scope hands down to its routes as they are.
_ROUTE_DEFAULTS = ("controller", "action", "to", "via", "format")

_DSL_OPTIONS = SHAPING_OPTIONS | {"defaults", "protocol", "host", "port"}


class Level(Enum):
    TOP = auto()
    # Directly in the block of `resources` or `resource`.
    RESOURCE = auto()
    NESTED = auto()
    # In `collection`, `member` or `new`, where a standard action adds nothing to the path.
    ACTIONS = auto()


@dataclass(frozen=True)
class Resource:
    path: Piece
    is_singleton: bool
    parameter: str
    nested_parameter: str

    def below(self, parameter: str) -> Piece:
        return (
            self.path
            if self.is_singleton
            else replace(self.path, written=f"{self.path.written}/:{parameter}")
        )


@dataclass(frozen=True)
class Scope:
    path: Path = ()
    shallow_path: Path = ()
    module: str = ""
    defaults: Options = field(default_factory=dict)
    path_names: Options = field(default_factory=dict)
    constraints: Options = field(default_factory=dict)
    # `only` and `except`, for the resources that have neither.
    action_options: Options = field(default_factory=dict)
    guards: tuple[Callee, ...] = ()
    # The constraints that are code.
    tests: tuple[Value, ...] = ()
    is_selective: bool = False
    is_shallow: bool = False
    is_in_shallow_resource: bool = False
    level: Level = Level.TOP
    resource: Resource | None = None

    def extended(self, piece: Piece) -> Scope:
        return replace(self, path=(*self.path, piece))

    def narrowed(self, vm: Machine, options: Options) -> Scope:
        """Return the scope within `scope(options)`."""
        scope = self.constrained(options)
        if "path" in options:
            scope = scope.extended(piece_of(vm, options["path"]))
        shallow_path = options.get("shallow_path") or (self.level is not Level.NESTED and options.get("path"))
        if shallow_path:
            scope = replace(scope, shallow_path=(*self.shallow_path, piece_of(vm, shallow_path)))
        own_actions: Options = {key: options[key] for key in ("only", "except") if key in options}
        modules = (self.module, spelling(options["module"]) if is_set(options.get("module")) else "")
        return replace(
            scope,
            module="/".join(filter(None, modules)),
            defaults=self.defaults | {key: options[key] for key in _ROUTE_DEFAULTS if key in options},
            path_names=self.path_names | options_of(options.get("path_names")),
            action_options=own_actions or self.action_options,
            is_shallow=is_set(options["shallow"]) if "shallow" in options else self.is_shallow,
        )

    def constrained(self, options: Options) -> Scope:
        """A constraint is an option whose value is a pattern, an entry of `constraints`, or code."""
        given = options.get("constraints")
        added = {
            key: value
            for key, value in options.items()
            if isinstance(value, Pattern)
            or (isinstance(value, Unknown | Library) and key not in _DSL_OPTIONS)
        }
        is_code = is_set(given) and not (isinstance(given, Obj) and not given.is_open)
        if not (added or given):
            return self
        constraints = self.constraints | added | options_of(given)
        tests = (*self.tests, given) if given and is_code else self.tests
        return replace(self, constraints=constraints, tests=tests, is_selective=self.is_selective or is_code)


def spelling(value: Value) -> str:
    """Return a value as text, with a gap for what is not known."""
    if isinstance(value, Const) and value.value is not None:
        return str(value.value)
    return "" if is_none(value) else (isinstance(value, Unknown) and value.text) or GAP


def piece_of(vm: Machine, value: Value) -> Piece:
    """Return a part of a path, placed at the call that is running."""
    call = vm.call_stack[-1] if vm.call_stack else None
    arguments = call.arguments if isinstance(call, ir.Call) else ()
    sources = value.sources if isinstance(value, Const | Unknown) else ()
    position = next((n for n, one in enumerate(_entries(arguments)) if set(sources) & _literals(one)), None)
    has_argument = any(ir.keyword(argument) != ir.BLOCK for argument in arguments)
    written = spelling(value)
    return Piece(
        "",
        Place(current_call(vm), position or (0 if has_argument else None)),
        written=written,
        sources=sources,
        is_static=GAP not in written and (not sources or (position is not None and len(sources) == 1)),
        assumed=value.assumed if isinstance(value, Const) else None,
        reason=unknown_from(value).reason if GAP in written else None,
    )


def mention_of(vm: Machine, value: Value | None) -> Place | None:
    """Return where the running call spells out the value, if it does."""
    piece = piece_of(vm, value) if isinstance(value, Const) and value.sources else None
    return piece.place._replace(literal=piece.sources[0]) if piece and piece.is_static else None


def _entries(arguments: ir.Block) -> list[ir.Node]:
    """Return the arguments as they are written, each entry of the trailing hash apart."""
    return [
        one for given in arguments for one in (given.entries if isinstance(given, ir.MapOf) else (given,))
    ]


def _literals(node: ir.Node | None) -> set[ir.Site]:
    match node:
        case ir.Literal(_, ir.Site() as at):
            return {at}
        case ir.Operator("symbol", (text,)):
            return _literals(text)
        case ir.Pair(key, value):
            return _literals(key) | _literals(value)
    return set()
