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
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Piece, Place, Router

if TYPE_CHECKING:
    from unwind_analysis.frameworks.fastify import FastifyContext

_START = re.compile(r"\bfastify(?:-cli/cli\.js)? start\b((?:\\.|[^&|;\"\\])*)")
_BUILD_FOLDER = re.compile(r"^(dist|build|lib|out)/(src/)?")
_PREFIX = re.compile(r"(?:--prefix[ =]|-x )\\?['\"]?(/[\w/.-]*)")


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
        commands = _START.findall((sources.data(manifest) or b"").decode(errors="replace"))
        started = (
            (path, arguments)
            for arguments in commands
            for word in reversed(arguments.split())
            for path in _spellings(posixpath.dirname(manifest), word.strip("'\"\\"))
            if sources.is_file(path)
        )
        if first := next(started, None):
            found[first[0]] = first[1]
    return found


def _spellings(folder: str, word: str) -> list[str]:
    """A command often names the build's output in place of its source."""
    stem = re.sub(r"\.[cm]?[jt]s$", "", posixpath.normpath(word))
    stems = (stem, _BUILD_FOLDER.sub("src/", stem), _BUILD_FOLDER.sub("", stem))
    suffixes = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")
    return [posixpath.join(folder, one + suffix) for one in stems for suffix in suffixes]


def _prefixes(arguments: str, at: ir.Site) -> list[Piece]:
    return [
        Piece(variant.template, Place(at), written=prefix, is_static=False)
        for prefix in _PREFIX.findall(arguments)[:1]
        for variant in fastify_prefixes(prefix)
    ]


def _yield_to_own_server(recorder: Recorder, app: Router, plugin: Closure) -> None:
    """A project that also registers the plugin itself has one service, not two."""
    app.is_app = recorder.vm.entered.get((plugin.node.at.path, plugin.node.body)) == 1
