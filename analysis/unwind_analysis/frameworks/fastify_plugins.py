"""What libraries do when they are registered as Fastify plugins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Library, Obj, Origin, Value, is_none, text_of
from unwind_analysis.frameworks.fastify_autoload import Autoload
from unwind_analysis.frameworks.node_paths import fastify_prefixes
from unwind_analysis.routing.records import Callee, Use

if TYPE_CHECKING:
    from unwind_analysis.frameworks.fastify import FastifyContext

AUTOLOAD_PACKAGES = ("@fastify/autoload", "fastify-autoload")

# These add an `onRequest` hook, unless one of the options that limit it is given.
_GUARDS = ("@fastify/bearer-auth", "@fastify/cors", "@fastify/helmet", "@fastify/rate-limit")
_LIMITING_OPTIONS = frozenset({"global", "addHook", "hook"})
# These put a hook, or a maker of hooks or errors, on the instance.
_DECORATIONS = {
    "@fastify/auth": "auth",
    "@fastify/basic-auth": "basicAuth",
    "@fastify/bearer-auth": "verifyBearerAuth",
    "@fastify/csrf-protection": "csrfProtection",
    "@fastify/rate-limit": "rateLimit",
    "@fastify/sensible": "httpErrors",
}
_ROUTE_ADDERS = (
    *("fastify-openapi-glue", "fastify-decorators", "fastify-autoroutes", "@fastify/autoroutes"),
    *("fastify-now", "fastify-file-routes", "@ts-rest/fastify"),
)


def register_library(vm: Machine, context: FastifyContext, plugin: Library, options: Value) -> None:
    package = plugin.path.partition(".")[0]
    given = options.slots if isinstance(options, Obj) else {}
    registered = Library(f"{package}()", origin=Origin(Library(package), None, Arguments([options])))
    context.router.options.setdefault(package, []).append(options)
    if name := _DECORATIONS.get(package.replace("fastify-", "@fastify/")):
        context.decorate(vm, name, vm.member(registered, name))
    if package in AUTOLOAD_PACKAGES:
        Autoload(vm, context, options).run()
    elif package in _ROUTE_ADDERS:
        context.add_unknown(vm, plugin, options)
    elif package in _GUARDS and _LIMITING_OPTIONS.isdisjoint(given):
        context.add_hook(vm, "onRequest", Callee(package, value=registered))
    elif package in ("@fastify/env", "fastify-env"):
        name = text_of(vm.member(options, "confKey")) or "config"
        context.decorate(vm, name, vm.call(Library("env-schema"), options))
    for key in ("prefix", "routePrefix"):
        if key in given and not is_none(prefix := vm.member(options, key)):
            for piece in context.recorder.pieces(prefix, fastify_prefixes, context.router, key):
                context.recorder.add(context.router, Use(piece=piece))
