"""NestJS: decorators leave notes on classes, and an application serves the controllers of its module graph.

`decorators` keeps the notes, `modules` walks the graph, `application` holds what `main.ts` sets, and
`serving` makes the records once all of start-up has run.
"""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Value
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, receiver_name
from unwind_analysis.frameworks.nestjs import application, generators, injection, modules
from unwind_analysis.frameworks.nestjs.decorators import VERBS, Decorators
from unwind_analysis.frameworks.nestjs.serving import serve
from unwind_analysis.routing.recorder import Recorder


def _classify(call: ir.Call) -> SiteKind | None:
    name = ir.called_name(call)
    if name == "create" and receiver_name(call).endswith("NestFactory"):
        return SiteKind.APP
    if name == "setGlobalPrefix":
        return SiteKind.WIRING
    if call.decorates and name in ("Controller", "Module"):
        return SiteKind.ROUTER
    return SiteKind.ROUTE if call.decorates and name in VERBS else None


def _install(recorder: Recorder) -> None:
    decorators = Decorators(recorder)
    apps: list[application.Application] = []

    def create(vm: Machine, given: Arguments) -> Value:
        apps.append(application.Application(decorators, given.at(0), given.at(1)))
        return apps[-1]

    for package in ("@nestjs/core", "@nestjs/core/nest-factory"):
        recorder.vm.library[f"{package}.NestFactory.create"] = create
    decorators.install()
    generators.install(decorators)
    modules.install(recorder)
    injection.install(recorder.vm)
    application.install(recorder.vm)
    recorder.after_sweep.append(partial(serve, decorators, apps))


NESTJS = Framework(
    name="nestjs",
    title="NestJS",
    covers=(
        "The module graph with dynamic modules, the global prefix, versioning, `RouterModule`, inherited "
        "controllers, composed decorators, middleware, guards, interceptors and pipes, defaults of "
        "`ConfigService`, and the routes of `@Crud` and ts-rest"
    ),
    omits="Controllers of libraries; the routes of oRPC and `@nestjs-library/crud` are unresolved",
    matching=Matching.FIRST,
    language="javascript",
    packages=("@nestjs/core", "@nestjs/common"),
    triggers=(
        re.compile(rb"NestFactory\s*\.create\s*(?:<[^()]*>)?\("),
        re.compile(rb"\.setGlobalPrefix\("),
        # Only where a function makes the module. Others can wait until the graph leads to them.
        re.compile(rb"@Module\((?<=[ \t]@Module\()"),
        re.compile(rb"@(?:\w+\.)?(?:Controller|%b)\(" % "|".join(VERBS).encode()),
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
