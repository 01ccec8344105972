"""Apply Spring Security's rules, and method security, to a request."""

import re

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.guards.java.matchers import matches
from unwind_analysis.guards.java.security_rules import Chain, Rule, chains_of
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.typings.java.marks import Marks
from unwind_analysis.typings.java.settings import application_of
from unwind_model.spec import AuthLevel

_EXTRACTOR = "spring-security"
_SECURITY_LIBRARIES = re.compile(
    r"starter-security|spring-security-(web|config)|oauth2|shiro|sa-token|keycloak"
)
_GUARDS = re.compile(r"Protected|Secured|Auth(?!or$)|Permission|Role|Login|^SaCheck")
_OPENS_OR_DESCRIBES = re.compile(r"(?i)^(no|un|skip|ignore|pass|without)|ignore|anonymous|public|data|log$")
_CHECK = re.compile(r"(\w+)\(([^()]*)\)")
_NAMES_A_RIGHT = re.compile(r"Role|Authority|Scope|Permi|^check$")
_QUOTED = re.compile(r"'([^']+)'")


def apply_filters(exchange: Exchange) -> None:
    session = exchange.session
    build = application_of(exchange)
    chains: list[Chain] = session.memo(
        ("security chains", build.folder), lambda: chains_of(session, build), []
    )
    for chain in chains:
        is_in_scope = True if chain.scope is None else matches(chain.scope, exchange.linked)
        if is_in_scope is not False:
            _apply_chain(exchange, chain, is_sure=bool(is_in_scope))
            return
    if all(one.is_ignoring for one in chains) and any(map(_SECURITY_LIBRARIES.search, build.libraries)):
        _note_unknown(exchange, "a security filter")


def note_other_annotations(exchange: Exchange, marks: Marks) -> None:
    """An aspect or a library may enforce an annotation that is named like a guard."""
    recorded = {(one.name or "").partition("(")[0] for one in exchange.linked.middleware}
    for name in marks.names:
        if _GUARDS.search(name) and not _OPENS_OR_DESCRIBES.search(name) and f"@{name}" not in recorded:
            _note_unknown(exchange, f"@{name}")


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


def _note_unknown(exchange: Exchange, name: str) -> None:
    with exchange.step(Callee(name)) as step:
        step.is_opaque = True


def _apply_chain(exchange: Exchange, chain: Chain, *, is_sure: bool) -> None:
    """The first rule that matches decides. One that may match counts only if it could change the outcome."""
    possible: list[Rule] = []
    for rule in chain.rules:
        if (is_match := matches(rule.matchers, exchange.linked)) is not False:
            possible.append(rule)
            if is_match:
                break
    else:
        possible.append(Rule((), chain.unmatched, "", (), None))
    rule = possible[-1]
    for scheme in chain.schemes:
        exchange.offer(scheme)
    with exchange.step(Callee(chain.name, definition=rule.at or possible[0].at)) as step:
        if len({one.level for one in possible}) > 1 or not is_sure:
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
