"""What the stack reads of a kit: its database, its layout and its type map."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from unwind_model.spec import FieldType
from unwind_play.design.names import Name
from unwind_play.kits.errors import KitError
from unwind_play.kits.kit import Kit

_DATABASES = ("sqlite", "postgres")
_CASINGS = ("kebab", "snake", "camel", "pascal")
_PLACES = ("routes", "schemas", "repositories", "services", "guards")
_PLACE = re.compile(r"src/[\w./-]*\{name\}[\w./-]*\.ts")


@dataclass(frozen=True)
class Settings:
    is_postgres: bool
    conventions: Mapping[str, Any]
    types: Mapping[str, Mapping[str, Any]]

    def file_of(self, kind: str, name: Name) -> str:
        """`kind` is a key of the conventions' `layout`."""
        spelled = getattr(name, self.conventions["naming"]["files"])
        return str(self.conventions["layout"][kind]).replace("{name}", spelled)


def settings_of(kit: Kit) -> Settings:
    for fault in _faults(kit):
        raise KitError(f"{kit.reference}: {fault}")
    return Settings(kit.profile["db"] == "postgres", kit.conventions, kit.type_map)


def _faults(kit: Kit) -> Iterator[str]:
    if kit.profile.get("db") not in _DATABASES:
        yield f"profile.db should be {' or '.join(_DATABASES)}"
    if _at(kit.conventions, "naming", "files") not in _CASINGS:
        yield f"conventions.naming.files should be one of {', '.join(_CASINGS)}"
    for kind in _PLACES:
        if not _PLACE.fullmatch(str(_at(kit.conventions, "layout", kind))):
            yield f"conventions.layout.{kind} should be a path like src/{kind}/{{name}}.ts"
    for kind in get_args(FieldType):
        for key in ("drizzle", "sql"):
            if not isinstance(_at(kit.type_map, kind, key), str):
                yield f"typeMap.{kind}.{key} should be text"


def _at(tables: Mapping[str, Any], name: str, key: str) -> object:
    return table.get(key) if isinstance(table := tables.get(name), Mapping) else None
