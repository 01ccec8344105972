"""fastify-cli, with which a project makes no instance: `fastify start app.js` registers a plugin on one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Closure, Obj, innermost_function
from unwind_analysis.frameworks.node_paths import fastify_prefixes
from unwind_analysis.languages.data import read_json, table, texts
from unwind_analysis.languages.javascript.resolution import Resolver
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Piece, Place, Router

if TYPE_CHECKING:
    from unwind_analysis.frameworks.fastify import FastifyContext

_START = re.compile(r"\bfastify(?:-cli/cli\.js)? start\b([^&|;]*)")
_PREFIX = re.compile(r"(?:--prefix[ =]|-x )['\"]?(/[\w/.-]*)")


def root_plugins(sources: Sources) -> tuple[str, ...]:
    return tuple(_commands(sources))


def start(recorder: Recorder, make_app: Callable[[], FastifyContext]) -> None:
    vm = recorder.vm
    for path, arguments in _commands(vm.sources).items():
        plugin = vm.member(vm.module(path), "default")
        if function := innermost_function(plugin):
            app = make_app()
            app.router.at = function.node.at
            app.router.prefixes = _prefixes(arguments, function.node.at)
            app.run_plugin(vm, plugin, Obj())
            recorder.after_sweep.append(partial(_yield_to_own_server, recorder, app.router, function))


def _commands(sources: Sources) -> dict[str, str]:
    """Return the file that each package starts, with the arguments of the command."""
    found = {}
    for manifest in sources.named("package.json"):
        data = sources.data(manifest) or b""
        scripts = texts(table(read_json(data), "scripts")) if b" start" in data else []
        commands = [match[1] for script in scripts for match in _START.finditer(script)]
        resolver, folder = Resolver(sources), posixpath.dirname(manifest)
        started = (
            (path, arguments)
            for arguments in commands
            for word in reversed(arguments.split())
            if not word.startswith(("-", "/")) and (path := resolver.target(folder, word.strip("'\"")))
        )
        if first := next(started, None):
            found[first[0]] = first[1]
    return found


def _prefixes(arguments: str, at: ir.Site) -> list[Piece]:
    return [
        Piece(variant.template, Place(at), written=prefix, is_static=False)
        for prefix in _PREFIX.findall(arguments)[:1]
        for variant in fastify_prefixes(prefix)
    ]


def _yield_to_own_server(recorder: Recorder, app: Router, plugin: Closure) -> None:
    """A project that also registers the plugin itself has one service, not two."""
    app.is_app = recorder.vm.entered.get((plugin.node.at.path, plugin.node.body)) == 1
