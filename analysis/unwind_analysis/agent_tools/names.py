"""Name tools and their arguments. MCP allows longer names and dots, but model APIs do not."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count

from unwind_model.spec import Endpoint

_LONGEST = 64
_DIGEST_LENGTH = 6


def tool_names(endpoints: Sequence[Endpoint]) -> dict[str, str]:
    """A name comes from the method and the path, so that it survives the renaming of a handler."""
    has_several = len({one.service for one in endpoints}) > 1
    plain = {
        one.id: legal(
            f"{one.service if has_several else ''} {one.method.lower()} {one.path.replace('{', 'by_')}"
        )
        for one in endpoints
    }
    uses = Counter(plain.values())
    names: dict[str, str] = {}
    for identity, name in plain.items():
        if uses[name] > 1 or len(name) > _LONGEST:
            digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
            name = f"{name[: _LONGEST - _DIGEST_LENGTH - 1]}_{digest}"
        names[identity] = unused(name, names.values())
    return names


def legal(text: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[\w-]+", unaccented, re.ASCII))


def unused(name: str, taken: Collection[str]) -> str:
    suffixes = (f"_{number}" if number > 1 else "" for number in count(1))
    choices = (name[: _LONGEST - len(suffix)] + suffix for suffix in suffixes)
    return next(choice for choice in choices if choice not in taken)
