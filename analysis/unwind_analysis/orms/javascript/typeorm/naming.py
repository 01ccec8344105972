"""The names that TypeORM's default strategy gives, and those of a snake case one."""

import re
from typing import NamedTuple

from unwind_analysis.detail.memory import Memory

_SNAKE_STRATEGY = re.compile(rb"new\s+\w*Snake\w*Strategy|extends\s+DefaultNamingStrategy[\s\S]*snakeCase\(")
_PREFIX = re.compile(rb"\bentityPrefix\s*:\s*['\"](\w+)['\"]")


class Naming(NamedTuple):
    is_snake: bool
    prefix: str

    def table(self, class_name: str, given: str | None) -> str:
        return self.prefix + (given or snake_case(class_name))

    def column(self, name: str, given: str | None, prefixes: tuple[str, ...]) -> str:
        if self.is_snake:
            return snake_case("_".join((*prefixes, ""))) + (given or snake_case(name))
        return _camel_case("_".join(prefixes)) + (given or name).capitalize() if prefixes else given or name

    def key(self, owner: str, referenced: str) -> str:
        """Name a join column after its relation, or a join table's column after the table it points to."""
        return (snake_case if self.is_snake else _camel_case)(f"{owner}_{referenced}")

    def join_table(self, first: str, relation: str, second: str) -> str:
        return snake_case(f"{first}_{relation.replace('.', '_')}_{second}")


def naming_of(memory: Memory) -> Naming:
    """The options are often made by a factory that only the framework calls, so they are read as text."""
    found = (_PREFIX.search(memory.text(path) or b"") for path in memory.matching(_PREFIX))
    return Naming(bool(memory.matching(_SNAKE_STRATEGY)), next((one[1].decode() for one in found if one), ""))


def snake_case(name: str) -> str:
    return re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"([A-Z])([A-Z][a-z])", r"\1_\2", name)).lower()


def _camel_case(name: str) -> str:
    return re.sub(r"^([A-Z])|[\s_-](\w)", lambda one: one[2].upper() if one[2] else one[1].lower(), name)
