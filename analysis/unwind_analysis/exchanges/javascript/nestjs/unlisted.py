"""What guards a route without being among its guards: a library's module or decorator, or an interceptor."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.credentials import may_check_access
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Builtin, Value
from unwind_analysis.exchanges.javascript.nestjs.context import Context, instance_of
from unwind_analysis.exchanges.javascript.nestjs.exceptions import thrown
from unwind_analysis.exchanges.javascript.nestjs.guards import method_of
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import Scheme
from unwind_model.spec import AuthLevel

_BETTER_AUTH = "@thallesp/nestjs-better-auth"

_IMPORTS_MODULE = re.compile(rb"""\bAuthModule\b[^;'"]*['"]@thallesp/nestjs-better-auth['"]""")
_TURNS_OFF = re.compile(rb"disableGlobalAuthGuard\s*:\s*true")
_SESSION = Scheme("apiKey", "cookie", "better-auth.session_token")
_OPENS = re.compile(r"^Api|Public|Anonymous|Unprotected|Skip|Optional|^No[A-Z]")
_REFUSALS = frozenset({"UnauthorizedException", "ForbiddenException"})


class _Rest(Part):
    """An interceptor's `next`."""

    has_inputs = False
    can_pass = True

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        self.exchange.passes()
        return Builtin(lambda *_: unknown())


def run_libraries(context: Context) -> None:
    exchange, memory = context.exchange, context.exchange.session.memory
    if memory.matching(_IMPORTS_MODULE) and not memory.matching(_TURNS_OFF):
        _better_auth(context)
    for one in context.decorators:
        is_foreign = one.path and not one.path.startswith(("@nestjs/", _BETTER_AUTH))
        if is_foreign and may_check_access(one.name) and not _OPENS.search(one.name):
            with exchange.step(Callee(one.name, definition=one.at)) as step:
                step.is_opaque = True


def refuses(vm: Machine, interceptor: Value) -> bool:
    own = method_of(vm, interceptor, "intercept")
    body = own and vm.sources.body(own.node.at.path, own.node.body)
    return bool(body and _REFUSALS & body.called_names)


def run_interceptor(context: Context, interceptor: Value) -> None:
    exchange = context.exchange
    method = exchange.vm.member(instance_of(exchange.session, interceptor), "intercept")
    exchange.call(method, context, _Rest(exchange))


def _better_auth(context: Context) -> None:
    """Its module adds a global guard."""
    exchange, own = context.exchange, context.decorators.of(_BETTER_AUTH)
    if own.find("AllowAnonymous", "Public"):
        return
    level: AuthLevel = "optional" if own.find("OptionalAuth", "Optional") else "required"
    roles = own.find("Roles")
    with exchange.step(Callee("AuthGuard", definition=exchange.linked.route.handler.definition)):
        listed = texts_of(roles.arguments.at(0)) if roles else []
        exchange.demand("better-auth", level, [_SESSION], roles=listed, refusal=None)
        if level == "required":
            exchange.on_error(thrown("Unauthorized"), exchange.current.at)
        exchange.passes()
