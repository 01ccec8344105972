"""Cadwyn: FastAPI with versioned routers. The endpoints are those of all versions together.

A route that only older versions serve, or a path that a route had in one, is conditional.
"""

import re
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Obj, Value, text_of
from unwind_analysis.frameworks.fastapi import FastApiRouter, install_router
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind
from unwind_analysis.frameworks.starlette_arguments import http_methods, starlette_paths
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import FormerPath, Route

_OLDER = "in older API versions"


class CadwynRouter(FastApiRouter):
    member_names = FastApiRouter.member_names | {"generate_and_include_versioned_routers"}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "generate_and_include_versioned_routers":
            return Builtin(self._include_versioned)
        if name == "only_exists_in_older_versions":
            return Builtin(self._mark_as_older)
        return super().member(vm, name, this)

    def _include_versioned(self, vm: Machine, given: Arguments) -> Value:
        self.router.former_paths = self.recorder.former_paths
        for router in given.positional:
            self.include(vm, Arguments([router]))
        return NONE

    def _mark_as_older(self, vm: Machine, given: Arguments) -> Value:
        definition = self.recorder.handler(given.at(0)).definition
        for record in self.router.records:
            if isinstance(record, Route) and record.handler.definition == definition:
                record.conditions += (circumstance(_OLDER),)
        return given.at(0)


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call) or ""
    if name == "Cadwyn":
        return SiteKind.APP
    return SiteKind.WIRING if name in ("generate_and_include_versioned_routers", "had") else None


def _install(recorder: Recorder) -> None:
    def endpoint(vm: Machine, given: Arguments) -> Value:
        current = starlette_paths(text_of(given.at(0, "path")) or "")[0].template
        methods = http_methods(given.at(1, "methods")) or ()

        def had(vm: Machine, changes: Arguments) -> Value:
            for piece in recorder.pieces(changes.at(None, "path"), starlette_paths):
                if piece.reason is None:
                    older = replace(piece, conditions=(circumstance(_OLDER),))
                    recorder.former_paths.append(FormerPath(current, methods, older))
            return NONE

        return Obj(slots={"had": Builtin(had)}, is_open=True)

    for path in ("cadwyn.Cadwyn", "cadwyn.applications.Cadwyn"):
        install_router(recorder, path, CadwynRouter, "cadwyn", is_app=True)
    for path in ("cadwyn.VersionedAPIRouter", "cadwyn.route_generation.VersionedAPIRouter"):
        install_router(recorder, path, CadwynRouter, "cadwyn", is_app=False)
    for path in ("cadwyn.endpoint", "cadwyn.structure.endpoint"):
        recorder.vm.library[path] = endpoint


CADWYN = Framework(
    name="cadwyn",
    title="Cadwyn",
    covers="The routes of all versions together",
    omits="Which version has which route",
    matching=Matching.MOST_SPECIFIC,
    language="python",
    packages=("cadwyn",),
    triggers=(
        re.compile(rb"Cadwyn\("),
        re.compile(rb"\.generate_and_include_versioned_routers\("),
        re.compile(rb"\.had\([^()]*\bpath *="),
    ),
    classify=_classify,
    install=_install,
)
