"""Werkzeug's URL rules, such as `/files/<int:id>/<path:name>`, and the options that go with them."""

import re

from unwind_analysis.evaluate.values import GAP, NONE, Arguments, Const, Value
from unwind_analysis.routing.records import Piece, Variant

_PARAMETER = re.compile(r"<(?:(?P<converter>\w+)(?:\((?P<arguments>.*?)\))?:)?(?P<name>\w+)>")
_NUMBERS = {"int": "[0-9]+", "float": r"[0-9]+\.[0-9]+"}
_UUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_OWN_CONVERTERS = {None, "default", "string", "path", "any", "uuid", *_NUMBERS}


def rule_paths(rule: str) -> list[Variant]:
    found = [(match["name"], _pattern(match)) for match in _PARAMETER.finditer(rule)]
    template = _PARAMETER.sub(lambda m: f"{{{'*' * (m['converter'] == 'path')}{m['name']}}}", rule)
    if GAP in template:
        # Half of a parameter is no text that a request would have.
        template = re.sub(f"<[^<>/]*{GAP}[^<>/]*>?", GAP, template)
    return [Variant(re.sub("//+", "/", template), tuple(pair for pair in found if pair[1]))]


def blueprint_paths(rule: str) -> list[Variant]:
    """A blueprint puts a slash between its prefix and a rule that has none."""
    return rule_paths(rule if not rule or rule.startswith(GAP) else f"/{rule}")


def is_selective(piece: Piece, options: Arguments) -> bool:
    """Say whether a host, or the code of a converter, also decides which requests match."""
    converters = {match["converter"] for match in _PARAMETER.finditer(piece.written)}
    has_limit = re.search(r"<(?:int|float)\([^)]*(?:min|max)", piece.written) is not None
    has_host = any(is_set(options.named.get(name, NONE)) for name in ("subdomain", "host"))
    return has_host or has_limit or not converters <= _OWN_CONVERTERS


def is_set(option: Value) -> bool:
    return not isinstance(option, Const) or bool(option.value)


def _pattern(match: re.Match[str]) -> str:
    converter, arguments = match["converter"], match["arguments"] or ""
    options = dict(re.findall(r"(\w+)\s*=\s*(\w+)", arguments))
    if converter in _NUMBERS:
        return "-?" * (options.get("signed") == "True") + _NUMBERS[converter]
    if converter == "any":
        return "|".join(re.escape(word.strip(" '\"")) for word in arguments.split(","))
    if converter in ("string", "default") and options:
        between = f"{options.get('minlength', 1)},{options.get('maxlength', '')}"
        return f"[^/]{{{options.get('length', between)}}}"
    return _UUID if converter == "uuid" else ""
