"""Rails' path syntax: `:name`, `*glob` and optional groups, and the constraints on parameters."""

import re
from collections.abc import Iterator

from unwind_analysis.evaluate.values import Const, Pattern, Seq, Value
from unwind_analysis.limits import MAX_PATH_VARIANTS

_TOKEN = re.compile(r"\\[:()]|[:*]\w+|[()]|[^\\:*()]+|.", re.DOTALL)
_PARAMETER = re.compile(r"(?<!\\)[:*](\w+)")
_FORMAT = re.compile(r"/?\(\.:format\)")
_RUBY_ESCAPES = {r"\/": "/", r"\h": "[0-9a-fA-F]"}
# Character classes and groups that other dialects read differently.
_RUBY_ONLY = re.compile(r"\[:|\\[pPAzZ]|\(\?[<>a-z-]|\[[^\]]*\\h")


def variants(written: str) -> list[str]:
    """Return the templates of one part of a path, the shortest first. The optional format is left out."""
    path = re.sub("/+", "/", "/" + _FORMAT.sub("", written))
    # An optional group takes in the slash before it.
    path = re.sub(r"/(\(+)/?", r"\1/", path)
    if path.count("(") - path.count(r"\(") != path.count(")") - path.count(r"\)"):
        raise ValueError("its parentheses do not match")
    found = _expand(iter(_TOKEN.findall(path)))
    return list(dict.fromkeys(re.sub("/+", "/", one).rstrip("/") for one in found))


def parameters(written: str) -> list[str]:
    return _PARAMETER.findall(written)


def pattern_of(constraint: Value) -> str | None:
    """Return a constraint as a regular expression that means the same outside Ruby, if there is one."""
    if isinstance(constraint, Const) and constraint.value is not None:
        return re.escape(str(constraint.value))
    if isinstance(constraint, Seq):
        options = [pattern_of(item) for item in constraint.items]
        return "|".join(filter(None, options)) if all(options) else None
    if not isinstance(constraint, Pattern) or set(constraint.flags) & set("ix"):
        return None
    if _RUBY_ONLY.search(constraint.source):
        return None
    return re.sub(r"\\.", lambda match: _RUBY_ESCAPES.get(match[0], match[0]), constraint.source)


def _expand(tokens: Iterator[str]) -> list[str]:
    found = [""]
    for token in tokens:
        if token == ")":
            break
        if token == "(":
            endings = ["", *_expand(tokens)]
        elif token[0] in ":*" and token[1:]:
            endings = [f"{{{token.removeprefix(':')}}}"]
        else:
            endings = [token.removeprefix("\\").replace("{", "%7B").replace("}", "%7D")]
        found = [start + ending for start in found for ending in endings]
        if len(found) > MAX_PATH_VARIANTS:
            raise ValueError(f"it has more than {MAX_PATH_VARIANTS} variants")
    return found
