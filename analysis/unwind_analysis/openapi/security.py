"""Restate guards as OpenAPI's security requirements and schemes."""

import re
from itertools import product
from typing import Any

from unwind_model.spec import Endpoint, Guard, Scheme

Json = dict[str, Any]

_MOST_REQUIREMENTS = 16


class Security:
    def __init__(self) -> None:
        self.schemes: dict[str, Json] = {}

    def requirements(self, endpoint: Endpoint) -> list[Json] | None:
        """An empty list says that anyone may call, so what is not known gets no list at all."""
        if endpoint.auth in ("none", "unknown"):
            return [] if endpoint.auth == "none" else None
        guards = [guard for guard in endpoint.guards if guard.auth == endpoint.auth]
        words = list(dict.fromkeys(word for guard in guards for word in (*guard.scopes, *guard.roles)))
        choices = _choices(guards, needs_all=endpoint.auth == "required")
        requirements = [{self._scheme(one, words): words for one in schemes} for schemes in choices]
        return [*requirements, *([{}] if endpoint.auth == "optional" else [])]

    def _scheme(self, scheme: Scheme, scopes: list[str]) -> str:
        name, described = _security_scheme(scheme)
        names = (name, *(f"{name}{n}" for n in range(2, len(self.schemes) + 3)))
        name = next(
            one for one in names if _identity(self.schemes.get(one, described)) == _identity(described)
        )
        for flow in self.schemes.setdefault(name, described).get("flows", {}).values():
            flow["scopes"].update(dict.fromkeys(scopes, ""))
        return name


def _choices(guards: list[Guard], *, needs_all: bool) -> list[list[Scheme]]:
    """Each guard must be satisfied by one of its schemes. One that repeats another's adds nothing."""
    groups: list[list[Scheme]] = []
    for guard in guards:
        known = [one for one in guard.schemes if one.type != "unknown"]
        if known and not any(one in group for group in groups for one in known):
            groups.append(known)
    groups = groups or [[Scheme(type="unknown")]]
    combined = product(*groups) if needs_all else ([one] for group in groups for one in group)
    return [list(schemes) for schemes, _ in zip(combined, range(_MOST_REQUIREMENTS), strict=False)]


def _security_scheme(scheme: Scheme) -> tuple[str, Json]:
    match scheme.type:
        case "apiKey" if scheme.name:
            name = re.sub(r"[^\w.-]", "_", scheme.name, flags=re.ASCII)
            return name, {"type": "apiKey", "in": scheme.location or "header", "name": scheme.name}
        case "oauth2" if scheme.url:
            return "oauth2", {"type": "oauth2", "flows": {"password": {"tokenUrl": scheme.url, "scopes": {}}}}
        case "openIdConnect" if scheme.url:
            return "openIdConnect", {"type": "openIdConnect", "openIdConnectUrl": scheme.url}
        case "bearer" | "oauth2" | "openIdConnect":
            return "bearer", {"type": "http", "scheme": "bearer"}
        case "basic" | "digest":
            return scheme.type, {"type": "http", "scheme": scheme.type}
    note = "Credentials are needed, but the code does not show how they are sent."
    return "unknown", {"type": "http", "scheme": "unknown", "description": note}


def _identity(described: Json) -> object:
    return [flow["tokenUrl"] for flow in described["flows"].values()] if "flows" in described else described
