"""Services and libraries that sign users in, and tell the project's code who is calling."""

import re
from functools import partial

from unwind_analysis.detail.chains import arguments_of, chain_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import set_member
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.requests import sample_path
from unwind_analysis.frameworks.nextjs.middleware import compile_matcher
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.contract import BEARER, UNKNOWN_SCHEME, Scheme

_NEXT_AUTH = Scheme("apiKey", "cookie", "next-auth.session-token")
_AUTH_JS = Scheme("apiKey", "cookie", "authjs.session-token")
_CLERK = (BEARER, Scheme("apiKey", "cookie", "__session"))
_AUTH0 = Scheme("apiKey", "cookie", "appSession")
# Functions that give the user or the session, and nothing without one.
_FINDERS = (
    (re.compile(r"next-auth(/\w+)?\.((unstable_)?getServerSession|getSession|getToken)"), (_NEXT_AUTH,)),
    (re.compile(r"next-auth\(\)\.auth|@auth/express\.getSession"), (_AUTH_JS,)),
    (re.compile(r"@clerk/[\w/-]+\.currentUser"), _CLERK),
    (
        re.compile(r"better-auth[\w/]*\.betterAuth\(\)\.api\.getSession"),
        (Scheme("apiKey", "cookie", "better-auth.session_token"),),
    ),
    (re.compile(r"@auth0/nextjs-auth0.*\.getSession"), (_AUTH0,)),
)
_CLERK_STATE = re.compile(r"(@clerk/[\w/-]+|@hono/clerk-auth)\.(auth|getAuth)")
_CLERK_OPTIONAL = ("clerkMiddleware()", "ClerkExpressWithAuth()")
_SUPABASE = re.compile(r"@supabase/(ssr|auth-helpers-\w+)\..*\.auth\.get(User|Session)")


class Providers(Model):
    name = "javascript-providers"
    title = "NextAuth.js, Clerk, Better Auth, Auth0 and Supabase"
    covers = (
        "The functions that give the session or the user, and the wrappers and middleware around handlers"
    )
    omits = "NextAuth's `authorized` callback, which gives `unknown`"
    packages = ("next-auth", "@auth/", "@clerk/", "@hono/clerk-auth", "better-auth", "@auth0/", "@supabase/")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        path, name = value.path, value.path.rpartition(".")[2]
        if path == "next-auth().auth":
            settings = chain_of(value).links[0].arguments or Arguments()
            callbacks = option_of(self.vm, settings.at(0), "callbacks")
            return isinstance(settings.at(0), Obj) and not option_of(self.vm, callbacks, "authorized")
        if path in ("next-auth/middleware", "next-auth/middleware.withAuth"):
            exchange.demand("next-auth", "required", [_NEXT_AUTH], refusal=307)
        elif name in ("requireAuth()", "ClerkExpressRequireAuth()"):
            exchange.demand("clerk", "required", _CLERK, refusal=302 if name == "requireAuth()" else 401)
        elif name == "withApiAuthRequired()":
            exchange.demand("auth0", "required", [_AUTH0])
        elif name in _CLERK_OPTIONAL:
            for scheme in _CLERK:
                exchange.offer(scheme)
        else:
            return False
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, path = self.vm.exchange, callee.path if isinstance(callee, Library) else ""
        wrapped = arguments.at(0)
        if path == "next-auth().auth" and innermost_function(wrapped) and not arguments_of(wrapped):
            return Builtin(partial(self._with_session, wrapped), wrapped)
        if path.endswith(".clerkMiddleware") and innermost_function(wrapped):
            return Builtin(partial(self._with_clerk, wrapped), wrapped)
        if exchange is None:
            return None
        if path.endswith(".createRouteMatcher()"):
            return _matches_route(exchange, (arguments_of(callee) or Arguments()).at(0))
        if schemes := next((schemes for pattern, schemes in _FINDERS if pattern.fullmatch(path)), None):
            return _user(exchange, schemes)
        if _CLERK_STATE.fullmatch(path):
            return _user(exchange, _CLERK)
        if path.startswith("@clerk/") and path.endswith((".auth.protect", ".auth().protect")):
            return self._protect(exchange)
        if found := _SUPABASE.fullmatch(path):
            # Its cookie's name has the project's id in it.
            user = _user(exchange, (UNKNOWN_SCHEME,))
            return Obj(slots={"data": Obj(slots={found[2].lower(): user}), "error": unknown()})
        return None

    def _with_session(self, handler: Value, vm: Machine, given: Arguments) -> Value:
        if exchange := self.vm.exchange:
            set_member(vm, given.at(0), "auth", _user(exchange, (_AUTH_JS,)))
        return vm.call_with(handler, given)

    def _with_clerk(self, handler: Value, vm: Machine, given: Arguments) -> Value:
        return vm.call(handler, Library("@clerk/nextjs/server.auth"), *given.positional)

    def _protect(self, exchange: Exchange) -> Value:
        """Clerk answers a stranger with a 404, which a probe would not take for a refusal."""
        user = _user(exchange, _CLERK)
        if isinstance(user, Missing):
            raise self.vm.leave_with(Reply(401))
        self.vm.note_thrown(Reply(404))
        return user


def _matches_route(exchange: Exchange, patterns: Value) -> Value:
    compiled = [compile_matcher(text) if (text := text_of(one)) else None for _, one in flattened(patterns)]
    is_match = any(one and one.fullmatch(sample_path(exchange.linked.template)) for one in compiled)
    return Const(is_match) if is_match or all(compiled) else unknown()


def _user(exchange: Exchange, schemes: tuple[Scheme, ...]) -> Value:
    exchange.current.schemes += schemes[:-1]
    return exchange.credential(schemes[-1])
