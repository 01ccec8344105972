"""`${name}` in a scenario's texts. Alone in a text it stands for a value of any type, and `${$}` is a `$`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
DOLLAR = "$"
ENVIRONMENT = "env."
# Each run of a scenario has values of its own for these.
UNIQUE, UNIQUE_NUMBER, UNIQUE_UUID, ORIGIN = BUILT_IN = ("unique", "uniqueNumber", "uniqueUuid", "origin")


def reference(name: str) -> str:
    return f"${{{name}}}"


def escaped(text: str) -> str:
    return text.replace("${", f"{reference(DOLLAR)}{{")


def whole_name(value: Any) -> str | None:
    found = PLACEHOLDER.fullmatch(value) if isinstance(value, str) else None
    return found[1] if found and found[1] != DOLLAR else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def names_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield from (name for name in PLACEHOLDER.findall(data) if name != DOLLAR)
    elif isinstance(data, dict | list):
        for part in (*data, *data.values()) if isinstance(data, dict) else data:
            yield from names_in(part)


def rewritten(data: Any, meaning: Callable[[str], Any]) -> Any:
    """Put each name's meaning in its place. What is put in is not read again."""
    if isinstance(data, dict):
        return {as_text(rewritten(key, meaning)): rewritten(part, meaning) for key, part in data.items()}
    if isinstance(data, list):
        return [rewritten(one, meaning) for one in data]
    if (name := whole_name(data)) is not None:
        return meaning(name)
    return PLACEHOLDER.sub(lambda one: as_text(meaning(one[1])), data) if isinstance(data, str) else data


def filled(data: Any, values: Mapping[str, Any]) -> Any:
    """A name with no value stays."""
    return rewritten(data, lambda name: DOLLAR if name == DOLLAR else values.get(name, reference(name)))
