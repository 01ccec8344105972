"""Tell credentials, scopes and roles by their names, in guards that a project has written itself."""

import re

from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.detail.notes import Step
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Closure, Obj
from unwind_analysis.shapes.contract import BEARER, Location, Scheme

_KEY_HEADER = re.compile(
    r"(^|[-_])(api[-_]?key|(auth|access|api|user|session)?[-_]?token|auth|jwt)$|authorization", re.I
)
_OWN_KEY = re.compile(r"x-(?!idempotency|cache|request)[\w-]+-(key|secret)", re.I)
_KEY_PARAMETER = re.compile(r"(api[-_]?key|(auth|access|api)?[-_]?token|jwt)$", re.I)
_KEY_COOKIE = re.compile(r"token|sess|auth|jwt|(^|[._-])sid$", re.I)
_NOT_A_KEY = re.compile(r"[cx]srf|captcha|(page|next|continuation|refresh|reset)[-_]?token", re.I)
_CHECKS_ACCESS = re.compile(r"auth|token|jwt|session|login|permi|verify|guard|protect|require|access", re.I)
_ROLE = re.compile(r"role|group|authorit", re.I)
_SCOPE = re.compile(r"scope|perm|right|abilit|privilege|capabilit", re.I)


def scheme_of(location: Location, name: str, is_in_handler: bool) -> Scheme | None:
    """In a handler, a token in the query is as likely to be an invitation's as a credential."""
    if _NOT_A_KEY.search(name):
        return None
    if location == "header" and name.lower() == "authorization":
        return BEARER
    is_own_key = not is_in_handler and _OWN_KEY.fullmatch(name)
    if location == "header" and (is_own_key or _KEY_HEADER.search(name)):
        return Scheme("apiKey", "header", name)
    if location == "cookie" and _KEY_COOKIE.search(name):
        return Scheme("apiKey", "cookie", name)
    is_key = location == "query" and not is_in_handler and _KEY_PARAMETER.fullmatch(name)
    return Scheme("apiKey", "query", name) if is_key else None


def may_check_access(callee: str) -> bool:
    return _CHECKS_ACCESS.search(callee) is not None


def hint(step: Step, name: str, words: list[str]) -> bool:
    """Take words as roles or scopes if the name that they go by says so. Say whether it does."""
    if _ROLE.search(name):
        step.hinted_roles += words
    elif _SCOPE.search(name):
        step.hinted_scopes += words
    else:
        return False
    return True


def hint_from_factory(vm: Machine, step: Step, guard: Closure) -> None:
    """Read what a guard was made with, as in `requireRole("admin")`."""
    scope = guard.scope
    while scope.parent is not None:
        maker = scope.frame.name
        for name in [name for name in scope.slots if isinstance(name, str) and not name.startswith("<")]:
            value = vm.read(scope, name)
            for entry in entries_of(vm, value) if type(value) is Obj and value.cls is None else ():
                hint(step, entry.name, texts_of(entry.value))
            if words := texts_of(value):
                is_scope = all(re.fullmatch(r"[\w.-]+:[\w.:*-]+", word) for word in words)
                hint(
                    step,
                    name if _ROLE.search(name) or _SCOPE.search(name) else "scope" if is_scope else maker,
                    words,
                )
        scope = scope.parent
