"""Read and write a document's security requirements."""

import re
from collections.abc import Iterable
from typing import Any

from unwind_analysis.drift.promises import Dialect, PromisedAccess, Written
from unwind_analysis.shapes.contract import BEARER, UNKNOWN_SCHEME, Contract, Scheme

_BEARERS = ("bearer", "oauth2", "openIdConnect")


def promised_access(root: Written, operation: Written) -> PromisedAccess:
    """A document that has no security schemes does not speak of access."""
    known, listed = _schemes(root), operation.get("security") or root.get("security")
    if listed is None:
        return PromisedAccess("none" if known else "unknown", (), (), operation)
    options = [one.pairs() for one in listed.items()]
    named = [(name, scopes) for option in options for name, scopes in option.items()]
    return PromisedAccess(
        "none" if not named else "required" if all(options) else "optional",
        tuple(known.get(name, UNKNOWN_SCHEME) for name, _ in named),
        tuple(dict.fromkeys(one.text or "" for _, scopes in named for one in scopes.node.items)),
        listed,
    )


def fits(first: Scheme, second: Scheme) -> bool:
    """Swagger 2.0 has no bearer scheme, so its authors write a key in the `Authorization` header."""
    if "unknown" in (first.kind, second.kind):
        return True
    if first.kind == second.kind == "apiKey":
        names = {name.lower() for name in (first.name, second.name) if name}
        return len(names) < 2 and len({first.location, second.location} - {None}) < 2
    keys = [one for one in (first, second) if one.kind == "apiKey"]
    if keys:
        return (keys[0].name or "").lower() == "authorization"
    return first.kind == second.kind or (first.kind in _BEARERS and second.kind in _BEARERS)


def demanded(contract: Contract) -> tuple[list[Scheme], list[str]]:
    """Return the schemes that the code takes, and the scopes that it asks for."""
    guards = [guard for guard in contract.guards if guard.level == contract.auth]
    schemes = [scheme for guard in guards for scheme in guard.schemes]
    return schemes, list(dict.fromkeys(scope for guard in guards for scope in guard.scopes))


def credential_names(root: Written) -> set[str]:
    return {one.name.lower() for one in _schemes(root).values() if one.name}


def requirements(root: Written, contract: Contract) -> list[dict[str, list[str]]] | None:
    """Say what the code demands in the document's own schemes, if it has any that fit."""
    if contract.auth in ("none", "unknown"):
        return [] if contract.auth == "none" else None
    schemes, scopes = demanded(contract)
    known, told = _schemes(root), [one for one in schemes if one.kind != "unknown"]
    names = [name for name, one in known.items() if any(fits(one, own) for own in told)]
    names = names if told or len(known) != 1 else list(known)
    listed = [{name: scopes * (known[name].kind in _BEARERS[1:])} for name in names]
    return [*listed, *([{}] if contract.auth == "optional" else [])] if names else None


def described(scheme: Scheme, dialect: Dialect) -> tuple[str, dict[str, str]] | None:
    """Return a name and a definition for a scheme, if the dialect can say it."""
    is_swagger = dialect == "2.0"
    if scheme.kind in _BEARERS:
        as_key = {"type": "apiKey", "in": "header", "name": "Authorization"}
        return "bearer", as_key if is_swagger else {"type": "http", "scheme": "bearer"}
    if scheme.kind == "basic":
        return "basic", {"type": "basic"} if is_swagger else {"type": "http", "scheme": "basic"}
    if scheme.name and scheme.location and not (is_swagger and scheme.location == "cookie"):
        name = re.sub(r"[^\w.-]", "_", scheme.name, flags=re.ASCII)
        return name, {"type": "apiKey", "in": scheme.location, "name": scheme.name}
    return None


def is_inherited(root: Written, wanted: Iterable[dict[str, Any]]) -> bool:
    """Say whether an operation gets these requirements without stating them."""
    listed = root.get("security")
    usual = [
        {name: [scope.text for scope in one.node.items] for name, one in option.pairs().items()}
        for option in (listed.items() if listed else ())
    ]
    own = list(wanted)
    return usual == own or (bool(usual) and {} not in own and all(option in own for option in usual))


def _schemes(root: Written) -> dict[str, Scheme]:
    components = root.get("components")
    listed = root.get("securityDefinitions") or (components and components.get("securitySchemes"))
    return {name: _scheme(one) for name, one in listed.pairs().items()} if listed else {}


def _scheme(written: Written) -> Scheme:
    kind, location = written.node.text_at("type"), written.node.text_at("in")
    kind = (written.node.text_at("scheme") or "").lower() if kind == "http" else kind
    match kind, location:
        case "apiKey", "header" | "query" | "cookie":
            return Scheme("apiKey", location, written.node.text_at("name"))
        case "basic" | "digest" | "oauth2" | "openIdConnect", _:
            return Scheme(kind)
    return BEARER if kind == "bearer" else UNKNOWN_SCHEME
