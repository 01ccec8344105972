"""`basePath` and `pageExtensions`, from a config that may be a function or lie within plugins."""

from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Bound,
    Closure,
    Conditions,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.nextjs.exports import exports_of
from unwind_analysis.frameworks.nextjs.files import Project
from unwind_analysis.limits import MAX_CONFIG_LAYERS
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Piece, Place

_EXTENSIONS = ("tsx", "ts", "jsx", "js")


class Config(NamedTuple):
    base_paths: list[Piece]
    extensions: tuple[str, ...] = _EXTENSIONS
    at: ir.Site | None = None


def read_config(vm: Machine, project: Project) -> Config:
    path = project.config
    export = next(exports_of(vm, path, ("default",)), None) if path else None
    if export is None:
        return Config([])
    with vm.budget.for_wiring():
        base, listed = (_option(vm, export.value, name, set()) for name in ("basePath", "pageExtensions"))
    if isinstance(base, Unknown) and base.text is None and path not in vm.sources.mentioning("basePath"):
        # It is the whole config that is not known, and nothing suggests that it has a base path.
        base = NONE
    extensions = [text_of(one) for _, one in flattened(listed)]
    known = tuple(filter(None, extensions)) + (() if all(extensions) else _EXTENSIONS)
    pieces = [_piece(value, export.at, when) for when, value in alternatives(base)]
    return Config([] if is_none(base) else pieces, known, export.at)


def _option(vm: Machine, config: Value, name: str, seen: set[Value]) -> Value:
    """A library's plugin is taken to keep the options of the config that it is given."""
    found: list[Value] = []
    for _, one in alternatives(config):
        if one in seen or len(seen) > MAX_CONFIG_LAYERS:
            continue
        seen.add(one)
        if isinstance(one, Closure | Bound):
            found.append(_option(vm, vm.call_with(one, Arguments(is_open=True)), name, seen))
        elif isinstance(one, Library):
            found += [_option(vm, given, name, seen) for given in one.inputs]
        elif isinstance(one, Obj | Unknown):
            found.append(vm.member(one, name))
    given = [one for one in found if not is_none(one)]
    return next((one for one in given if not isinstance(one, Unknown)), given[0] if given else NONE)


def _piece(value: Value, at: ir.Site, conditions: Conditions) -> Piece:
    """A setting that is unset leaves Next.js with its own default, which is no base path."""
    piece = Piece("", Place(at), is_static=False, conditions=conditions)
    if isinstance(value, Const):
        text = text_of(value) or ""
        return replace(piece, template=text, written=text, sources=value.sources, assumed=value.assumed)
    text = (value.text if isinstance(value, Unknown) else None) or GAP
    return replace(piece, template=text, written=text, reason=unknown_from(value).reason)
