"""Find secrets in a text, in time that is linear in its length.

Each pattern starts with a literal, to which the search can skip, and each repeat is bounded.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from unwind_server.artifacts.assignments import assigned_secrets, is_random, is_stand_in

# `unwind-not-secret: 1a2b 3c4d`, anywhere in a file, lets the values with these fingerprints pass in it.
MARKER = "unwind-not-secret"

_MOST_NAMED = 20
# So few that they do not give a password away.
_FINGERPRINT_DIGITS = 4

_MARKED = re.compile(rf"""{MARKER}["']? ?: ?["']?((?:[0-9a-f]{{4}}\b[ ,]{{0,2}}){{1,200}})""")
_ESCAPE = re.compile(r"\\\\*+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt])|)")
_INDENTED = re.compile(r"\n[ \t]+")

# The literal start of each form, its rest, and what it is called.
_FORMS = (
    ("uwt_", r"[\w-]{20,200}", "an Unwind token"),
    ("A", r"[KS]IA[A-Z0-9]{16}\b", "an AWS access key"),
    ("gh", r"[pousr]_[A-Za-z0-9]{30,255}", "a GitHub token"),
    ("github_pat_", r"\w{30,255}", "a GitHub token"),
    ("glpat-", r"[\w-]{20,255}", "a GitLab token"),
    ("xox", r"[abeprs]-\d[\w-]{15,255}", "a Slack token"),
    (r"hooks\.slack\.com/", r"services/\w{6,20}/\w{6,20}/\w{20,60}", "a Slack webhook"),
    ("sk_", r"(?:live|test)_[A-Za-z0-9]{16,255}", "a Stripe key"),
    ("rk_", r"(?:live|test)_[A-Za-z0-9]{16,255}", "a Stripe key"),
    ("whsec_", r"[A-Za-z0-9+/]{24,255}", "a webhook secret"),
    ("sk-", r"(?:(?:ant|proj|svcacct|admin)-[\w-]{30,255}|[A-Za-z0-9]{32,255})", "a model provider's key"),
    ("AIza", r"[\w-]{35}", "a Google API key"),
    ("GOCSPX-", r"[\w-]{20,60}", "a Google client secret"),
    (r"SG\.", r"[\w-]{20,30}\.[\w-]{40,50}", "a SendGrid key"),
    ("npm_", r"[A-Za-z0-9]{36}\b", "an npm token"),
    ("pypi-", r"AgE[\w-]{50,255}", "a PyPI token"),
    ("hf_", r"[A-Za-z0-9]{34,40}\b", "a Hugging Face token"),
    ("shp", r"(?:at|ca|pa|ss)_[0-9a-f]{32}", "a Shopify token"),
    ("AGE-SECRET-KEY-1", r"[A-Z0-9]{50,60}", "a private key"),
    ("eyJ", r"(?<![-_]eyJ)[\w-]{10,4000}+\.eyJ[\w-]{4,16000}+\.[\w-]{16,2000}", "a JSON web token"),
)
_TOKENS = [(re.compile(rf"{one}(?<![A-Za-z0-9]{one}){rest}", re.ASCII), kind) for one, rest, kind in _FORMS]
_FILLER = re.compile(r"EXAMPLE|[xX]{8}|0{16}")
# A header alone is what code compares with. A key has a body.
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?s:.{0,200}?)([A-Za-z0-9+/]{24,64})")
_LOGIN = re.compile(r"""://([^\s/:@"'`]{0,100}+):([^\s/@"'`]{1,200}+)@([\w.\[${-]{1,100})""")
_USUAL_WORDS = {"password", "pass", "passwd", "pwd", "pw"}
_AUTHORIZATION = re.compile(r"B(?:earer|asic) ([\w.~+/-]{16,2000}+)", re.ASCII)


class Secret(NamedTuple):
    line: int
    kind: str
    fingerprint: str


def secrets_in(text: str) -> list[Secret]:
    """Return the first few, one for each line."""
    plain = _plain(text)
    passed = {one for marked in _MARKED.findall(plain) for one in re.findall(r"\w+", marked)}
    candidates = chain(_known_forms(plain), assigned_secrets(plain))
    found = ((offset, kind, _fingerprint(value)) for offset, kind, value in candidates)
    by_line: dict[int, Secret] = {}
    for offset, kind, fingerprint in islice((one for one in found if one[2] not in passed), _MOST_NAMED):
        line = plain.count("\n", 0, offset) + 1
        by_line.setdefault(line, Secret(line, kind, fingerprint))
    return sorted(by_line.values())


def _known_forms(text: str) -> Iterator[tuple[int, str, str]]:
    for pattern, kind in _TOKENS:
        yield from (
            (one.start(), kind, one[0]) for one in pattern.finditer(text) if not _FILLER.search(one[0])
        )
    yield from ((one.start(), "a private key", one[1]) for one in _PRIVATE_KEY.finditer(text))
    for one in _LOGIN.finditer(text):
        user, password, host = one.groups()
        is_usual = password.lower() in _USUAL_WORDS or (
            user == password and host in ("localhost", "127.0.0.1")
        )
        if not is_usual and not is_stand_in(password):
            yield one.start(), "a URL with a password", password
    for one in _AUTHORIZATION.finditer(text):
        if is_random(one[1]) and not is_stand_in(one[1]):
            yield one.start(), "the credentials of a request", one[1]


def _plain(text: str) -> str:
    """Undo the escapes of JSON and YAML, however deeply nested, and keep each line's number.

    Indentation is most of a Spec, so the searches are spared it.
    """
    return _ESCAPE.sub(_unescaped, _INDENTED.sub("\n", text.replace("\r\n", "\n").replace("\r", "\n")))


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2]:
        character = chr(int(digits, 16))
        return character if character.isprintable() else " "
    return " " if escape[3] else ""


def _fingerprint(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:_FINGERPRINT_DIGITS]
