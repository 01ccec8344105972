"""Apply Spring Security's rules, and method security, to a request."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.guards.java.security_rules import Chain, Matcher, Rule, chains_of
from unwind_analysis.languages.common import compile_safely
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.typings.java.settings import build_of
from unwind_model.spec import AuthLevel

_EXTRACTOR = "spring-security"
_SECURITY_LIBRARIES = re.compile(
    r"starter-security|spring-security-(web|config)|oauth2|shiro|sa-token|keycloak"
)
_REFUSING_FILTER = re.compile(
    rb"(?s)\A(?=.*?(?:extends (?:OncePerRequestFilter|GenericFilterBean)|implements (?:Web)?Filter))"
    rb"(?=.*?(?:UNAUTHORIZED|FORBIDDEN|\b40[13]\b))"
)
_CHECK = re.compile(r"(\w+)\(([^()]*)\)")
_NAMES_A_RIGHT = re.compile(r"Role|Authority|Scope|Permi|^check$")
_QUOTED = re.compile(r"'([^']+)'")


def apply_filters(exchange: Exchange) -> None:
    session = exchange.session
    build = build_of(session, exchange.linked.trail.routers[0].at.path)
    chains: list[Chain] = session.memo(
        ("security chains", build.folder), lambda: chains_of(session, build), []
    )
    if all(one.order < 0 for one in chains):
        is_guarded = any(map(_SECURITY_LIBRARIES.search, build.libraries)) or session.memory.matching(
            _REFUSING_FILTER
        )
        if is_guarded:
            with exchange.step(Callee("a security filter")) as step:
                step.is_opaque = True
        return
    for chain in chains:
        is_in_scope = _matches(exchange, chain.scope) if chain.scope else True
        if is_in_scope is not False:
            _apply_chain(exchange, chain, is_sure=bool(is_in_scope))
            return


def apply_annotation(exchange: Exchange, callee: Callee) -> bool:
    """Say whether a link of the chain is one of the annotations that start-up has recorded."""
    name, _, rule = (callee.name or "").removesuffix(")").partition("(")
    if not name.startswith("@"):
        return False
    words = tuple(word for word in rule.split(", ") if word not in ("", "…"))
    if name in ("@PreAuthorize", "@PostAuthorize"):
        _apply_expression(exchange, rule, [])
    else:
        _demand(exchange, "required", "hasAuthority" if "Permission" in name else "hasRole", words, [])
    exchange.passes()
    return True


def _apply_chain(exchange: Exchange, chain: Chain, *, is_sure: bool) -> None:
    """The first rule that matches decides. One that may match counts only if it could change the outcome."""
    possible: list[Rule] = []
    for rule in chain.rules:
        if (matches := _matches(exchange, rule.matchers)) is not False:
            possible.append(rule)
            if matches:
                break
    else:
        possible.append(Rule((), "none", "", (), None))
    rule = possible[-1]
    for scheme in chain.schemes:
        exchange.offer(scheme)
    with exchange.step(Callee(chain.name, definition=rule.at or possible[0].at)) as step:
        if len({one.level for one in possible}) > 1 or (not is_sure and len(chain.rules) > 0):
            step.is_opaque = True
        elif rule.check == "access" and rule.words:
            _apply_expression(exchange, rule.words[0], chain.schemes)
        else:
            _demand(exchange, rule.level, rule.check, rule.words if len(possible) == 1 else (), chain.schemes)


def _apply_expression(exchange: Exchange, expression: str, schemes: list[Scheme]) -> None:
    checks = _CHECK.findall(expression)
    if re.fullmatch(r"\s*(permitAll|isAnonymous|true)(\(\))?\s*", expression):
        return
    known = [
        one
        for one in checks
        if re.fullmatch(r"has(Any)?(Role|Authority)|is(Fully)?Authenticated|denyAll", one[0])
    ]
    is_known = bool(known) and (len(known) == len(checks) or not re.search(r"\bor\b|\|\|", expression))
    has_user = any(step.level == "required" for step in exchange.notes.steps)
    if (not is_known or re.search(r"!(?!=)|\bnot\b", expression)) and not has_user:
        exchange.current.is_opaque = True
        return
    for check, given in checks or [("", "")]:
        words = _QUOTED.findall(given) if _NAMES_A_RIGHT.search(check) else []
        _demand(exchange, "required", check, tuple(words), schemes)


def _demand(
    exchange: Exchange, level: AuthLevel, check: str, words: tuple[str, ...], schemes: list[Scheme]
) -> None:
    if level == "unknown":
        exchange.current.is_opaque = True
    elif level == "required":
        roles = [word.removeprefix("ROLE_") for word in words if "Role" in check or word.startswith("ROLE_")]
        scopes = [word.removeprefix("SCOPE_") for word in words if word.removeprefix("ROLE_") not in roles]
        # Without credentials, the status depends on the entry point. Without the right, it is 403.
        exchange.demand(
            _EXTRACTOR, level, schemes, scopes=scopes, roles=roles, refusal=403 if words else None
        )


def _matches(exchange: Exchange, matchers: list[Matcher] | tuple[Matcher, ...]) -> bool | None:
    linked = exchange.linked
    bases = (
        one.template for one in linked.trail.routers[0].prefixes if linked.template.startswith(one.template)
    )
    path = re.sub(r"\{[^{}]*\}", "1", linked.template.removeprefix(next(bases, "").rstrip("/")))
    outcomes = {_matches_one(one, linked.method, path) for one in matchers}
    return True if True in outcomes else None if None in outcomes else False


def _matches_one(matcher: Matcher, method: str, path: str) -> bool | None:
    if matcher.method not in (None, method) and (method != "ANY" or matcher.method == "OPTIONS"):
        return False
    try:
        # A pattern that is not known, or that could take too long, may match.
        is_match = compile_safely(matcher.pattern or "(", 0, path).fullmatch(path) is not None
    except (ValueError, re.error):
        return None
    return None if is_match and matcher.method not in (None, method) else is_match
