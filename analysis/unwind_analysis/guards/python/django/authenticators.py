"""What one of REST framework's authentication classes reads, and how it refuses."""

from functools import partial
from typing import NamedTuple

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.values import Arguments, Bound, Class, Obj, Value, text_of
from unwind_analysis.exchanges.python.django.chain import Chain
from unwind_analysis.exchanges.python.django.middleware import try_out
from unwind_analysis.exchanges.python.django.request import Request, session_scheme
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme

KEY_IN_HEADER = Scheme("apiKey", "header", "Authorization")
_SCHEMES = {
    "BasicAuthentication": BASIC,
    "TokenAuthentication": KEY_IN_HEADER,
    "OAuth2Authentication": Scheme("oauth2"),
    **dict.fromkeys(
        ("JWTAuthentication", "JWTStatelessUserAuthentication", "JWTCookieAuthentication"), BEARER
    ),
    **dict.fromkeys(("JSONWebTokenAuthentication", "OIDCAuthentication", "SocialAuthentication"), BEARER),
}


class Authenticator(NamedTuple):
    """One that `challenges` refuses with a 401. One that `insists` lets no anonymous request through."""

    schemes: tuple[Scheme, ...]
    challenges: bool
    insists: bool = False


def authenticator_of(exchange: Exchange, instance: Value) -> Authenticator:
    cls = instance.cls if isinstance(instance, Obj) and instance.cls else instance
    if not isinstance(cls, Class):
        return _of_library(exchange, cls)
    compute = partial(_of_project, exchange, cls)
    return exchange.session.memo(("authenticator", cls.node.at), compute, Authenticator((), False))


def _of_library(exchange: Exchange, cls: Value) -> Authenticator:
    for kind in map(last_name, library_paths(exchange.vm, cls)):
        if kind == "SessionAuthentication":
            return Authenticator((session_scheme(exchange),), False)
        if scheme := _SCHEMES.get(kind):
            is_bearer = (text_of(attribute(exchange.vm, cls, "keyword")) or "").lower() == "bearer"
            return Authenticator((BEARER if is_bearer else scheme,), True)
    return Authenticator((UNKNOWN_SCHEME,), False)


def _of_project(exchange: Exchange, cls: Class) -> Authenticator:
    """Find which credentials the class reads, and what it does without them."""
    vm, base = exchange.vm, _of_library(exchange, cls)
    challenges = base.challenges or attribute(vm, cls, "authenticate_header") is not None

    def run(chain: Chain, request: Request) -> None:
        own = attribute(vm, vm.call(cls), "authenticate")
        if isinstance(own, Bound):
            chain.gate(
                Callee(cls.qualified_name, definition=cls.node.at),
                lambda: chain.enter(own, Arguments([request])),
            )

    read = tuple(dict.fromkeys(one for step in try_out(exchange, run).steps for one in step.schemes))
    insists = any(not step.has_passed for step in try_out(exchange, run, is_anonymous=True).steps)
    # The header alone does not say which word comes before the token.
    is_told = read and not (read == (BEARER,) and base.schemes != (UNKNOWN_SCHEME,))
    return Authenticator(read if is_told else base.schemes, challenges, insists)
