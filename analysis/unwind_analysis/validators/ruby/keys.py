"""How serializers respell keys."""

import re


def respell(key: str, style: str | None) -> str:
    """The style is one of the names that any of the libraries has for it."""
    if style in ("dash", "dasherize"):
        return key.replace("_", "-")
    if style not in ("camel", "camel_lower", "lower_camel", "lower", "upper"):
        return key
    joined = re.sub(r"(?<=[^_])_([a-z\d])", lambda found: found[1].upper(), key)
    return joined[:1].upper() + joined[1:] if style in ("camel", "upper") else joined
