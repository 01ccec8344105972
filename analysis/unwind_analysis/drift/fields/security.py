"""Compare who may call an endpoint."""

from unwind_analysis.drift import access
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.fields.context import ENFORCED, Context, Endpoint
from unwind_analysis.drift.fields.ledger import Mismatch, Place, Scope
from unwind_analysis.drift.writing import Json, Writer, mapping_at
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.shapes.evidence import CONFIDENCE

_WORDS = {"required": "needs credentials", "optional": "may take credentials", "none": "is open to anyone"}


def compare_security(context: Context, endpoints: list[Endpoint], outlined: set[Scope]) -> None:
    """Where no endpoint has a guard, a gateway in front of the service is likely to ask for credentials."""
    has_guards = context.is_exact or any(one.contract.auth == "required" for one in endpoints)
    is_openapi = context.writing is not None and context.writing.root.get("paths") is not None
    for endpoint in endpoints:
        promised, actual = endpoint.promise.access.auth, endpoint.contract.auth
        is_unsaid = (promised, actual) == ("unknown", "required") and endpoint.scope not in outlined
        if is_unsaid and is_openapi and not _is_documented_as_parameter(endpoint):
            # The cause is one for the whole document: it has no security schemes.
            words = "says nothing of them", _WORDS[actual]
            _note(context, endpoint, words, breaks=True, is_plausible=_confidence(endpoint) < ENFORCED)
        if "unknown" in (promised, actual):
            continue
        if promised == actual == "required":
            _compare_demands(context, endpoint)
        elif "required" in (promised, actual) and not _is_documented_as_parameter(endpoint):
            # Generators write `required` for any scheme that is read, even one that lets anyone through.
            is_plausible = not has_guards or ("optional" in (promised, actual) and not context.is_exact)
            words = _WORDS[promised], _WORDS[actual]
            _note(context, endpoint, words, breaks=actual == "required", is_plausible=is_plausible)


def _compare_demands(context: Context, endpoint: Endpoint) -> None:
    contract, promised = endpoint.contract, endpoint.promise.access
    schemes, scopes = access.demanded(contract)
    is_declared = context.is_exact or _confidence(endpoint) >= ENFORCED
    roles = {role for guard in contract.guards for role in guard.roles}
    if schemes and promised.schemes and not any(access.fits(a, b) for a in schemes for b in promised.schemes):
        words = f"takes {_spell(promised.schemes[0])}", f"takes {_spell(schemes[0])}"
        _note(context, endpoint, words, breaks=True, is_plausible=not is_declared)
    elif set(promised.scopes) - roles != set(scopes) - roles and (
        context.is_exact or (scopes and promised.scopes)
    ):
        before, after = (
            f"needs the scopes {', '.join(sorted(one)) or '(none)'}" for one in (promised.scopes, scopes)
        )
        breaks = not set(scopes) <= set(promised.scopes)
        _note(context, endpoint, (before, after), breaks=breaks, is_plausible=not is_declared)


def _is_documented_as_parameter(endpoint: Endpoint) -> bool:
    schemes, _ = access.demanded(endpoint.contract)
    names = {"authorization", *((one.name or "").lower() for one in schemes)}
    return bool(schemes) and any(one.name.lower() in names for one in endpoint.promise.parameters)


def _confidence(endpoint: Endpoint) -> float:
    guards = (one for one in endpoint.contract.guards if one.level == endpoint.contract.auth)
    return max((one.evidence.confidence for one in guards), default=CONFIDENCE["evaluation"])


def _spell(scheme: Scheme) -> str:
    if scheme.kind == "apiKey":
        return f"the {scheme.location or 'key'} {scheme.name or ''}".strip()
    return f"{scheme.kind} credentials" if scheme.kind in ("basic", "digest") else "a bearer token"


def _note(
    context: Context, endpoint: Endpoint, words: tuple[str, str], *, breaks: bool, is_plausible: bool
) -> None:
    route, contract, promise, scope = endpoint
    guard = next((one for one in contract.guards if one.level == contract.auth), None)
    place = context.code.token(guard.evidence.at) if guard else None
    at = promise.access.at
    if promise.access.auth == "unknown" and context.writing:
        at = context.writing.root.get("paths") or at
    context.ledger.note(
        Mismatch(
            code="security-mismatch",
            subject=f"{route.title} security",
            message=f"{route.title} {words[1]} in the code, but {words[0]} in {{document}}.",
            scope=scope,
            in_code=Place(guard.evidence.at) if guard and place else route.registration.focus,
            in_document=at.key_span,
            confidence=_confidence(endpoint),
            promised=words[0],
            actual=words[1],
            breaks=breaks,
            is_plausible=is_plausible,
            fix=_fix(context, endpoint),
        )
    )


def _fix(context: Context, endpoint: Endpoint) -> Fix | None:
    if endpoint.promise.access.auth == "unknown":
        return _fix_with_scheme(context, endpoint)
    wanted = access.requirements(context.writing.root, endpoint.contract) if context.writing else None
    if context.writing is None or wanted is None:
        return None
    is_inherited = access.is_inherited(context.writing.root, wanted)

    def restate(operation: Json, _: Writer) -> None:
        if is_inherited:
            operation.pop("security", None)
        else:
            operation["security"] = [{name: list(scopes) for name, scopes in one.items()} for one in wanted]

    return context.fix(f"State the security of {endpoint.route.title}", endpoint.promise.operation, restate)


def _fix_with_scheme(context: Context, endpoint: Endpoint) -> Fix | None:
    described = dict(
        filter(
            None, (access.described(one, context.dialect) for one in access.demanded(endpoint.contract)[0])
        )
    )
    writing = context.writing
    if not described or writing is None:
        return None

    def declare(operation: Json, writer: Writer) -> None:
        shelf = writer.drafts.data(writing.root.tree, writing.root.node)
        for key in (
            ("securityDefinitions",) if context.dialect == "2.0" else ("components", "securitySchemes")
        ):
            shelf = mapping_at(shelf, key)
        shelf.update({name: dict(scheme) for name, scheme in described.items() if name not in shelf})
        operation["security"] = [{name: []} for name in described]

    return context.fix("State the security", endpoint.promise.operation, declare)
