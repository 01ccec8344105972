"""Passport. A strategy is registered under a name somewhere else, often in a function that is given Passport.

So the strategies are found in the text, by the packages that they come from.
"""

import re
from collections.abc import Iterator

from unwind_analysis.detail.chains import arguments_of, option_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Const,
    Library,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BASIC, BEARER, UNKNOWN_SCHEME, Scheme
from unwind_analysis.shapes.evidence import Evidence

_IMPORTS_STRATEGY = re.compile(rb"""['"](?:@[\w-]+/)?passport-[\w-]+['"]""")
_NAMES_STRATEGY = re.compile(rb"""assport\w*\s*\.use\(\s*['"]""")
_IMPORT = re.compile(
    r"""(?:import|const|let|var|,)\s++(\{[^{}]*\}|[\w$*, ]{1,200}?)\s*+(?:from|=\s*require\()\s*"""
    r"""['"](?:@[\w-]+/)?passport-([\w-]+)['"]"""
)
_USE = re.compile(r"""\.use\(\s*['"]([^'"]+)['"]\s*,\s*(?:new\s+)?([\w$.]+)""")
_NEST = re.compile(r"""PassportStrategy\(\s*([\w$.]+)[^,)]*,\s*['"]([^'"]+)['"]""")
_EXTRACTOR = re.compile(
    r"""\bfrom(AuthHeader\w*|Header|UrlQueryParameter)\(\s*(?:['"]([^'"]+)['"])?"""
    r"""|[cC]ookies\??(?:\.(\w+)\b(?!\()|\.?\[['"]([^'"]+)['"])"""
)
_KEY_HEADER = re.compile(r"""\bheader:\s*['"]([^'"]+)['"]""")
_FIELD = r"""\b{}Field:\s*['"]([^'"]+)['"]"""

# By its package, less `passport-`, the name that a strategy has unless it is given another.
_DEFAULT_NAMES = {"http-bearer": "bearer", "http": "basic", "google-oauth20": "google", "github2": "github"}
_BY_NAME = {
    "bearer": BEARER,
    "jwt": BEARER,
    "oauth-bearer": BEARER,
    "basic": BASIC,
    "digest": Scheme("digest"),
}
# These send the client to another site and take it back, so their routes are where it logs in.
_PROVIDERS = re.compile(
    r"google|github|gitlab|facebook|twitter|apple|linkedin|discord|slack|microsoft|auth0|oauth2?$|openid|oidc"
    r"|saml|steam|twitch|spotify|instagram|bitbucket|dropbox|okta|keycloak$"
)


class Passport(Model):
    name = "passport"
    title = "Passport"
    covers = (
        "`authenticate`, also with a callback; the schemes of the JWT, bearer, basic and API key strategies; "
        "sessions; the fields of a local login; connect-ensure-login"
    )
    omits = "What a strategy's own callback checks; the schemes of custom strategies"
    packages = ("passport.", "koa-passport.", "@fastify/passport.", "connect-ensure-login")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        name, given = value.path.rpartition(".")[2], arguments_of(value) or Arguments()
        if name in ("ensureLoggedIn()", "ensureAuthenticated()"):
            exchange.demand(self.name, "required", refusal=302)
        elif name in ("authenticate()", "authorize()") and not any(map(innermost_function, given.positional)):
            self._authenticate(exchange, given)
        else:
            return name in ("initialize()", "session()", "secureSession()", "ensureLoggedOut()")
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """With a callback, `authenticate` only finds the user."""
        if isinstance(callee, Library) and callee.path.endswith((".authenticate", ".authorize")):
            # The callback runs only once the result is given a request.
            return calls.call_foreign(self.vm, callee, arguments)
        exchange, given = self.vm.exchange, arguments_of(callee)
        callback = given and next(filter(innermost_function, given.positional[1:]), None)
        if not (exchange and given and callback and isinstance(callee, Library)):
            return None
        if not callee.path.endswith((".authenticate()", ".authorize()")):
            return None
        schemes = self._schemes(exchange, given)
        users = [exchange.credential(one) for one in schemes] or [unknown()]
        error = NONE if exchange.is_probe else unknown()
        return self.vm.call(callback, error, users[0], unknown(), Const(401))

    def _authenticate(self, exchange: Exchange, given: Arguments) -> None:
        names, options = texts_of(given.at(0)), given.get(1)
        if names == ["session"]:
            return
        schemes = self._schemes(exchange, given)
        refusal = 302 if option_of(self.vm, options, "failureRedirect") else 401
        is_login = not schemes and "anonymous" not in names
        if schemes:
            exchange.demand(
                self.name, "optional" if "anonymous" in names else "required", schemes, refusal=refusal
            )
        elif is_login:
            # A login refuses wrong credentials, but it asks for none that a client would have beforehand.
            exchange.demand(self.name, "none")
            is_local = any(kind == "local" for name in names for kind, _ in _strategies(self.session, name))
            exchange.promise(Reply(refusal if is_local else 302))
        if option_of(self.vm, options, "successRedirect") or option_of(
            self.vm, options, "successReturnToOrRedirect"
        ):
            exchange.respond(Reply(302))

    def _schemes(self, exchange: Exchange, given: Arguments) -> list[Scheme]:
        names = texts_of(given.at(0))
        for name in names:
            for field in login_fields(self.session, name):
                evidence = Evidence("framework", self.name, exchange.current.at or exchange.here)
                exchange.declare("body", field, schemas.STRING, evidence, is_required=len(names) == 1)
        found = [one for name in names for one in strategy_schemes(self.session, name)]
        return found if names else [UNKNOWN_SCHEME]


def strategy_schemes(session: Session, name: str) -> list[Scheme]:
    """Return the credentials that a strategy takes. One with which a client logs in has none."""
    found: list[Scheme] = []
    for kind, text in _strategies(session, name):
        if kind == "jwt":
            found += [_extracted(one) for one in _EXTRACTOR.finditer(text)] or [
                UNKNOWN_SCHEME if text else BEARER
            ]
        elif kind == "headerapikey":
            found.append(Scheme("apiKey", "header", next(iter(_KEY_HEADER.findall(text)), "X-Api-Key")))
        elif kind not in ("local", "anonymous", "session") and not _PROVIDERS.match(kind):
            found.append(_BY_NAME.get(kind, UNKNOWN_SCHEME))
    return list(dict.fromkeys(found))


def login_fields(session: Session, name: str) -> list[tuple[str, ...]]:
    """Return the paths in the body that a local strategy reads, if its options were found."""
    return [
        tuple(re.findall(r"[^\[\]]+", next(iter(re.findall(_FIELD.format(field), text)), field)))
        for kind, text in _strategies(session, name)
        if kind == "local" and text
        for field in ("username", "password")
    ]


def _strategies(session: Session, name: str) -> list[tuple[str, str]]:
    """Return the kind of each strategy of this name, and the text of the file that makes it."""
    none: list[tuple[str | None, str, str]] = []
    table = session.memo("passport strategies", lambda: list(_registrations(session)), none)
    named = [(kind, text) for alias, kind, text in table if alias == name]
    by_default = [(kind, text) for alias, kind, text in table if alias is None and kind == name]
    guess = "jwt" if "jwt" in name.lower() else "local" if "local" in re.split(r"[-_]", name) else name
    return named or by_default[:1] or [(guess, "")]


def _registrations(session: Session) -> Iterator[tuple[str | None, str, str]]:
    memory = session.memory
    paths = dict.fromkeys((*memory.matching(_IMPORTS_STRATEGY), *memory.matching(_NAMES_STRATEGY)))
    texts = [(memory.text(path) or b"").decode(errors="replace") for path in paths]
    unnamed, named = [], []
    for text in texts:
        kinds = _kinds_in(text)
        own = [*_USE.findall(text), *((alias, made) for made, alias in _NEST.findall(text))]
        for alias, made in own:
            maker = re.compile(rf"\b{re.escape(made.rpartition('.')[2])}\s*[=:]\s*new\s+([\w$.]+)")
            places = ((cls, other) for other in (text, *texts) for cls in maker.findall(other))
            cls, home = (made, text) if made.partition(".")[0] in kinds else next(places, (made, text))
            if kind := _kinds_in(home).get(cls.partition(".")[0]):
                named.append((alias, "digest" if "Digest" in cls else kind, home))
        # A file that names its strategies is the last place to look for one that has its default name.
        unnamed += [(bool(own), kind, text) for kind in dict.fromkeys(kinds.values())]
    yield from named
    yield from ((None, kind, text) for _, kind, text in sorted(unnamed, key=lambda one: one[0]))


def _kinds_in(text: str) -> dict[str, str]:
    """Return the kind of strategy that each imported name stands for."""
    return {
        word: _DEFAULT_NAMES.get(package, package)
        for names, package in _IMPORT.findall(text)
        for word in re.findall(r"[\w$]+", names)
    }


def _extracted(found: re.Match[str]) -> Scheme:
    source, name, *cookie = found.groups()
    if source is None:
        return Scheme("apiKey", "cookie", cookie[0] or cookie[1])
    if source.startswith("AuthHeader"):
        is_bearer = source == "AuthHeaderAsBearerToken" or (name or "").lower() == "bearer"
        return BEARER if is_bearer else Scheme("apiKey", "header", "Authorization")
    return Scheme("apiKey", "header" if source == "Header" else "query", name) if name else UNKNOWN_SCHEME
