"""Nest's paths, and the patterns with which exclusions and middleware select routes."""

from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import GAP, Class, Conditions, Library, Obj, Value, assume, is_none
from unwind_analysis.frameworks.express_paths import express_paths
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder, alternatives, flattened
from unwind_analysis.routing.records import ANY, Piece, Variant

# None stands for `VERSION_NEUTRAL`.
Versions = list[Piece | None]


class Selector(NamedTuple):
    """A route, as `exclude` and `forRoutes` name it. Its conditions include any doubt about what it names."""

    template: str = ""
    method: str = ANY
    versions: tuple[str, ...] = ()
    controller: Class | None = None
    is_prefix: bool = False
    conditions: Conditions = ()

    def selects(self, method: str, path: str, version: Piece | None, controller: Class) -> bool:
        if self.controller:
            return self.controller is controller
        if self.method not in (ANY, method):
            return False
        if self.versions and (version is None or version.written not in self.versions):
            return False
        if self.template in ("/{*wildcard}", f"/{GAP}"):
            return True
        if self.is_prefix:
            return templates.is_under(path, self.template)
        return templates.matches(self.template, path)


def nest_paths(path: str) -> list[Variant]:
    """The adapter reads the path, but Nest first makes its outer slashes optional."""
    return express_paths(f"/{path.strip('/')}" if path.strip("/") else "")


def path_pieces(recorder: Recorder, paths: Value, keyword: str = "path") -> list[Piece]:
    found = []
    for conditions, path in flattened(paths):
        pieces = (
            [recorder.implied_piece()] if is_none(path) else recorder.pieces(path, nest_paths, None, keyword)
        )
        found += [replace(piece, conditions=conditions) for piece in pieces]
    return found or [recorder.implied_piece()]


def version_pieces(recorder: Recorder, versions: Value) -> Versions:
    """The templates are bare versions, since what goes before them is the application's choice."""
    found: Versions = []
    for conditions, version in flattened(versions):
        if constant_name(version) == "VERSION_NEUTRAL":
            found.append(None)
        elif not is_none(version):
            pieces = recorder.pieces(concatenate(recorder.vm, [version]), _as_written, None, "version")
            found += [replace(piece, conditions=conditions) for piece in pieces]
    return found


def selectors(recorder: Recorder, routes: Value, *, text_is_prefix: bool = False) -> list[Selector]:
    vm = recorder.vm
    found = []
    for conditions, route in flattened(routes):
        if isinstance(route, Class):
            found.append(Selector(controller=route, conditions=conditions))
            continue
        if is_none(route):
            continue
        selector, path = Selector(is_prefix=text_is_prefix), route
        if isinstance(route, Obj):
            versions = tuple(
                one.written for one in version_pieces(recorder, vm.member(route, "version")) if one
            )
            selector = Selector(method=method_of(vm.member(route, "method")) or ANY, versions=versions)
            path = vm.member(route, "path")
        for piece in path_pieces(recorder, path):
            doubt = (circumstance("if `{}` names this route", piece.place.call),) * (GAP in piece.template)
            when = conditions + piece.conditions + doubt
            found.append(selector._replace(template=piece.template, conditions=when))
    return found


def default_arm(options: list[tuple[Conditions, Value]]) -> tuple[str | None, Value] | None:
    """Return the alternative that the defaults of settings select, with the first of those settings."""
    for conditions, value in options:
        if conditions and all(one.is_default for one in conditions):
            return conditions[0].setting, value
    return None


def at_defaults(value: Value) -> Value:
    """A value that goes before all paths would double them if each of its alternatives counted."""
    setting, chosen = default_arm(list(alternatives(value))) or (None, value)
    return assume(chosen, setting)


def method_of(member: Value) -> str | None:
    """Read a member of `RequestMethod`."""
    name = constant_name(member)
    return ANY if name == "ALL" else name


def constant_name(value: Value) -> str | None:
    """Return the last name of one of Nest's constants, from whichever of its files it was imported."""
    is_nests = isinstance(value, Library) and value.path.startswith("@nestjs/")
    return value.path.rpartition(".")[2] if isinstance(value, Library) and is_nests else None


def _as_written(text: str) -> list[Variant]:
    return [Variant(text)]
