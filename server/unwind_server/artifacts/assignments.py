"""Find values that are assigned to a name such as `password`, or are the default of such a field.

Artifacts are full of names of secrets, as in `"password": "body.password"`. So a value counts only if it
looks like neither code, words nor a stand-in.
"""

import re
from collections.abc import Iterator

_OWNER_DISTANCE = 300
_SHORTEST_LITERAL = 8
_SHORTEST_KEY = 16

_VALUE = (
    r"""["'`*\]]{0,3}+ {0,8}+(?P<sign>=>|:=|==?|:)(?:\*\*)? {0,8}+(?P<quotes>["'`]{0,2}+)"""
    r"""(?P<value>[^\s"'`]{6,500}+)(?P<end>["'`]?)"""
)
# Each is searched for by itself in lower case, which is many times as fast as one search for all.
_ASSIGNMENTS = [
    re.compile(name + _VALUE)
    for name in (
        "pass(?:word|wd|phrase)?",
        "pwd",
        "secret",
        "token",
        "key(?:_base)?",
        "bearer",
        "default",
        "const",
    )
]
_PASSWORD_NAME = re.compile(r"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|secret(?:[_ -]?key)?)$")
_KEY_NAME = re.compile(
    r"(?:(?:api|access|private|signing|encryption|account|master|app|auth)[_ -]?key|key_base|token|bearer)$"
)
# A field's `name`, or the key above a schema.
_OWNER = re.compile(r"""\bname"?: ?["']?([\w.-]{1,80})|\b(?!schema\b)([\w-]{1,80}+)"?: ?[{\n]""")
# Slices keep a digest under each id, and an id may end in `reset_password`.
_ID_AS_KEY = re.compile(r'"(?:endpoint|table|entity|operation):[^"\n]*$')
_DIGEST = re.compile(r"[0-9a-f]{12}")
_STAND_IN = re.compile(
    r"\$[{(]|\{\{|#\{|%[s(]|^\{.*\}$|^<.*>$|^\$[A-Z_]+$|^\$\w+\$|\*\*\*|…|\.\.\.|(?i:xxxx|example|change[_-]?(?:me|this)"
    r"|placeholder|redacted|dummy|fake|wrong|invalid|incorrect|^your|^not[_-]|^test(?:ing)?(?![a-z]))"
)
_CODE = re.compile(
    r"[-!&*@$:]?[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_][\w$]*[?!]?)++(?:[(\[].*)?"
    r"|[@$]?[A-Za-z_][\w$]*[(\[](?:.*[)\],:]|[a-z_.(]*)|[(\[{/#].*|\w+://.*|\d{4}-\d\d-\d\d.*"
    # A step's result, in a Spec.
    r"|\$[a-z]+\d{1,3}(?:[.)}\]].*)?"
)
_NAME = re.compile(
    r"[@$]?[A-Za-z]*(?:[_-]+[A-Za-z]+\d{0,3})+|.*(?i:pass|secret|token|key|hash|pwd)[A-Za-z_]*\d?"
)


def assigned_secrets(text: str) -> Iterator[tuple[int, str, str]]:
    """Give the offset, the kind and the value of each."""
    # Unlike the text's own `lower`, this keeps every offset.
    lower = text.encode("ascii", errors="replace").lower().decode()
    for pattern in _ASSIGNMENTS:
        for found in pattern.finditer(lower):
            value = text[found.start("value") : found.end("value")]
            if not found["end"]:
                value = re.split(r"[;&](?=\w+=)", value)[0].rstrip(",;.}")
            if kind := _kind(found, value, text):
                yield found.start(), kind, value


def is_stand_in(value: str) -> bool:
    return bool(_STAND_IN.search(value))


def is_random(value: str) -> bool:
    """Say whether it has letters, and digits or signs among them as no name has."""
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#%^&*+~]\w", value[1:])
    return bool(is_mixed) and not _NAME.fullmatch(value)


def _kind(found: re.Match[str], value: str, text: str) -> str | None:
    # Within a string of JSON or YAML, only a second pair of quotes tells a text from an expression.
    is_quoted = bool(found["end"]) and len(found["quotes"]) > (found["sign"] == ":")
    is_setting = found["sign"] == "=" and text[found.start() : found.start("sign")].isupper()
    is_word = len(value) >= _SHORTEST_LITERAL and value.isalnum() and not _NAME.fullmatch(value)
    is_odd = is_random(value)
    if (
        not (is_odd or (is_word and (is_quoted or is_setting)))
        or is_stand_in(value)
        or _CODE.fullmatch(value)
    ):
        return None
    before = found.string[max(0, found.start() - _OWNER_DISTANCE) : found.start()]
    if _DIGEST.fullmatch(value) and _ID_AS_KEY.search(before):
        return None
    if found[0].startswith(("default", "const")):
        owners = _OWNER.findall(before)
        name, what = "".join(owners[-1]) if owners else "", "a default for a"
    else:
        name, what = before[-20:] + re.split(r"[^a-z_]", found[0])[0], "an assigned"
    if _PASSWORD_NAME.search(name):
        return f"{what} password or secret"
    return (
        f"{what} key or token" if is_odd and len(value) >= _SHORTEST_KEY and _KEY_NAME.search(name) else None
    )
