"""Versions and their ranges, which are written as npm writes them."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

_BOUND = re.compile(r"(\^|~|[<>]=?|==?)?\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})(-[\w.]+)?(?:\.[x*])*(?:[\s,]+|$)")


def version_of(text: str) -> Version | None:
    try:
        return Version(text)
    except (InvalidVersion, ValueError):
        return None


def range_of(text: str) -> SpecifierSet | None:
    """Read `1.4.0`, `1.x`, `^1.2`, `~1.2` or `>=1.0 <2`. Anything else is no range."""
    if text.strip() == "*":
        return SpecifierSet()
    if not text.strip() or _BOUND.sub("", text.strip()):
        return None
    try:
        return SpecifierSet(",".join(_bound(*one) for one in _BOUND.findall(text)))
    except InvalidSpecifier:
        return None


def _bound(operator: str, numbers: str, prerelease: str) -> str:
    parts = numbers.split(".")
    if operator.startswith(("<", ">")):
        return f"{operator}{numbers}{prerelease}"
    if operator == "^":
        parts = parts[: next((at + 1 for at, one in enumerate(parts) if int(one)), len(parts))]
    elif operator == "~":
        parts = parts[:2]
    elif len(parts) == 3:
        return f"=={numbers}{prerelease}"
    return f">={numbers}{prerelease},=={'.'.join(parts)}.*"
