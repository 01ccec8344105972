"""Choose who calls an endpoint, and the values that parity.yaml gives."""

import re
from dataclasses import dataclass
from typing import Any

from unwind_analysis.routing import templates
from unwind_model.scenarios import ANONYMOUS, Identity, Settings
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Route
from unwind_play.scenarios.deriving.inputs import Slot
from unwind_play.scenarios.names import folded, is_id, is_secret, stem_of, words_of
from unwind_play.scenarios.variables import BUILT_IN, ORIGIN, names_in, reference, whole_name

USER, ADMIN, STRANGER = "user", "admin", "stranger"
LOGIN_NAMES = ("username", "email", "login", "identifier", "name", "id")

_PRIVILEGED = {"admin", "administrator", "superuser", "staff"}
_SIGNING_IN = re.compile(r"(login|signin|authenticate|sessions?|token|auth)$")
_OWN_ACCOUNT = {"me", "self", "user", "account", "profile", "password", "logout", "signout", "session"}
_FORMER = {"current", "old"}


@dataclass(frozen=True)
class Callers:
    settings: Settings

    def identity_for(self, route: Route) -> str:
        """It may be one that parity.yaml lacks."""
        known, roles = self.settings.identities, roles_for(route)
        if route.endpoint.auth == "none" or is_sign_in(route):
            return ANONYMOUS
        if named := next((name for one in roles for name in known if folded(name) == folded(one)), None):
            return named
        ordinary = min(
            known, key=lambda one: (one != USER, one == STRANGER, one in _PRIVILEGED), default=None
        )
        if route.endpoint.auth != "required":
            is_for_all = ordinary is None or self._signs_up_at(ordinary, route)
            is_costly = route.endpoint.auth == "optional" and not self._is_fresh(ordinary)
            return ANONYMOUS if is_for_all or is_costly else str(ordinary)
        return (ordinary or USER) if roles == [USER] else roles[0]

    def other_than(self, route: Route) -> str | None:
        """Return an identity that lacks the role which an endpoint asks for."""
        roles = list(map(folded, roles_for(route)))
        others = [one for one in self.settings.identities if folded(one) not in (*roles, STRANGER)]
        others = [one for one in others if not self.why_spared(route, one)]
        return None if roles == [USER] else min(others, key=lambda one: one in _PRIVILEGED, default=None)

    def basic_user(self, route: Route) -> str | None:
        """Return the caller's name in HTTP Basic, as a scenario spells it."""
        name = self.identity_for(route)
        basic = self.settings.identities.get(name, Identity()).basic
        variable = whole_name(basic.user) if basic else None
        return (variable and self._held(name, variable)) or (basic.user if basic and not variable else None)

    def has_stranger(self, route: Route) -> bool:
        """Whether someone else can try the caller's rows."""
        is_known = STRANGER in self.settings.identities and self.identity_for(route) != STRANGER
        return is_known and not self.why_spared(route, STRANGER)

    def is_fresh(self, route: Route) -> bool:
        """Whether each scenario has a caller of its own."""
        return self._is_fresh(self.identity_for(route))

    def why_spared(self, route: Route, caller: str | None = None) -> str | None:
        """Later scenarios would fail if one changed an account that they all use."""
        name = caller or self.identity_for(route)
        if route.is_safe or name == ANONYMOUS or self._is_fresh(name):
            return None
        is_of_row = route.method == "DELETE" and route.shape.rstrip("/").endswith("}")
        if is_of_row and self._held(name, route.parameters[-1]):
            return f"it would delete what the identity {name} needs"
        is_making = route.method == "POST" and folded(route.noun) in (USER, "account", "profile")
        is_own = not route.parameters and folded(route.noun) in _OWN_ACCOUNT and not is_making
        return f"it would change the account of {name}, which all scenarios share" if is_own else None

    def value_for(self, route: Route, slot: Slot) -> Any:
        name, caller = slot.name, self.identity_for(route)
        if slot.place[0] == "path":
            held = None if is_id(name) and not stem_of(name) else self._held(caller, name)
        elif is_sign_in(route) and name == "grant_type":
            held = "password"
        elif is_sign_in(route):
            holders = sorted(self.settings.identities, key=lambda one: not self._is_fresh(one))
            spellings = (name, *LOGIN_NAMES) if folded(name) in LOGIN_NAMES else (name,)
            held = next(filter(None, (self._held(one, own) for one in holders for own in spellings)), None)
        else:
            is_former = is_secret(name) and _FORMER.intersection(words_of(name))
            held = (self._held(caller, name) or self._held(caller, "password")) if is_former else None
        given = [
            key
            for key in sorted(self.settings.values, key=lambda one: "." not in one)
            for noun, _, own in [key.rpartition(".")]
            if folded(own) == folded(name) and (not noun or stem_of(noun) == stem_of(route.noun))
        ]
        return held or (reference(given[0]) if given else NOTHING)

    def own_key(self, route: Route, creator: Route, key: str) -> str | None:
        """Return the key of the row that the caller made by signing up."""
        name = self.identity_for(route)
        return self._held(name, key) if self._signs_up_at(name, creator) else None

    def _held(self, name: str, wanted: str) -> str | None:
        identity = self.settings.identities.get(name, Identity())
        keys = [*(key for one in identity.steps for key in one.capture), *identity.values]
        return next((reference(f"{name}.{one}") for one in keys if folded(one) == folded(wanted)), None)

    def _is_fresh(self, name: str | None) -> bool:
        identity = self.settings.identities.get(name or "", Identity())
        return any(one in BUILT_IN and one != ORIGIN for one in names_in(identity.to_data()))

    def _signs_up_at(self, name: str, route: Route) -> bool:
        requests = (one.request for one in self.settings.identities.get(name, Identity()).steps)
        return any(
            one and one.method == route.method and templates.shape(one.path) == route.shape
            for one in requests
        )


def roles_for(route: Route) -> list[str]:
    """Return the names of the identities that would do."""
    guards = route.endpoint.guards
    # Every guard must be passed, and the last asks for the most.
    roles = next((one.roles for one in reversed(guards) if one.roles), [])
    names = [re.sub(r"[^a-z\d]+", "_", one.lower()).removeprefix("role_").strip("_") for one in roles]
    is_privileged = any(_PRIVILEGED.intersection(words_of(one.name)) for one in guards)
    usable = [one for one in names if one[:1].isalpha() and one not in (ANONYMOUS, "auth", "env", "any")]
    return usable or [ADMIN if is_privileged else USER]


def is_sign_in(route: Route) -> bool:
    is_named = _SIGNING_IN.search(folded(route.noun)) and not route.parameters
    return bool(is_named) and route.method == "POST" and route.endpoint.auth != "required"
