"""Find the structs that are GORM's models. Nothing declares one, so their uses and tags must tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from unwind_analysis.evaluate.values import Class
from unwind_analysis.languages.go.lower_expressions import dotted
from unwind_analysis.orms.go.gorm.fields import keys_of, members_of, settings_of
from unwind_analysis.orms.go.gorm.naming import Naming
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.standard import GORM_MODELS
from unwind_analysis.typings.go.structs import GoTypes

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_IMPORT = re.compile(rb'"(?:gorm\.io/gorm|github\.com/jinzhu/gorm)"')
_DECLARES = re.compile(rb'gorm:"|gorm\.Model\b|\) TableName\(\)')
_MIGRATES = re.compile(rb"\.(?:AutoMigrate|CreateTable)\(((?:[^()]|\([^()]*\))*)\)")
_QUERIES = re.compile(rb"\.Model\((?:&?([\w.]+)\{|new\(([\w.]+)\))|gorm\.G\[([\w.]+)\]")
_VALUE = re.compile(rb"(?<![\w.])([\w.]++)\{\}|new\(([\w.]+)\)|\(\*([\w.]+)\)\(nil\)")
_STRATEGY = re.compile(rb'SingularTable(?::\s*|\()(true)|TablePrefix:\s*"(\w+)"\s*[,}]')
_ABSTRACT = re.compile(r"(Base|Common|Gorm)?(Model|Entity)?(Base)?")
_HISTORY = re.compile(r"(^|/)migrations?/")
# A key and three timestamps.
_BASE_FIELDS = 4
_BASE_NAME = re.compile(r"base|model|common|mixin|entity$", re.IGNORECASE)


def naming_of(session: Session) -> Naming:
    found = [one for path in session.memory.matching(_STRATEGY) for one in _find(session, _STRATEGY, path)]
    return Naming(next((one for one in found if one != "true"), ""), "true" in found)


def models_of(session: Session) -> list[Class]:
    """The surest come first: those that are migrated, and last those that are only associated."""
    if not session.memory.matching(_IMPORT):
        return []
    vm, types = session.vm, session.model(GoTypes)
    paths = (path for path in session.memory.matching(_DECLARES) if not _HISTORY.search(path))
    declared = [cls for path in paths for _, _, cls in types.declarations(path) if isinstance(cls, Class)]
    migrated = list(_migrated(session))
    found = [*migrated, *(cls for cls in declared if _is_model(session, cls, by_tags=not migrated))]
    found += _queried(session, found)
    found = list(dict.fromkeys(cls for cls in found if not _HISTORY.search(cls.node.at.path)))
    for cls in found:
        for target in (one.target for one in members_of(vm, cls)):
            if target and target not in found and target.node.name and keys_of(members_of(vm, target)):
                found.append(target)
    return found


def _migrated(session: Session) -> Iterator[Class]:
    """Where the models are listed elsewhere in the file, any struct there that has a key is one."""
    for path in session.memory.matching(_MIGRATES):
        text = session.memory.text(path) or b""
        for arguments in _MIGRATES.findall(text):
            is_listed = bool(_VALUE.search(arguments))
            for name in map(b"".join, _VALUE.findall(arguments if is_listed else text)):
                cls = _struct_named(session, name.decode(), path)
                if cls and (is_listed or keys_of(members_of(session.vm, cls))):
                    yield cls


def _queried(session: Session, known: list[Class]) -> list[Class]:
    """A name that is known saves parsing the file."""
    names, found = {cls.node.name for cls in known}, []
    for path in session.memory.matching(_QUERIES):
        for name in _find(session, _QUERIES, path):
            if name.rpartition(".")[2] not in names and (cls := _struct_named(session, name, path)):
                names.add(cls.node.name)
                found.append(cls)
    return found


def _is_model(session: Session, cls: Class, *, by_tags: bool) -> bool:
    """A struct that embeds a whole model adds to it for a response."""
    vm = session.vm
    if kinds.method_of(vm, cls, "TableName"):
        return True
    fields = kinds.fields_of(vm, cls)
    embedded = [kinds.pointee(one.type(vm)) for one in fields if one.is_embedded]
    names = (kinds.spell(one) for one in embedded if keys_of(members_of(vm, one)))
    if _ABSTRACT.fullmatch(cls.node.name or "") or not all(map(_BASE_NAME.search, names)):
        return False
    if any(kinds.path_of(one) in GORM_MODELS for one in embedded):
        return True
    # Tags that only name columns are as likely to be for the rows of a query.
    is_tagged = any(settings_of(one).keys() - {"COLUMN", "-"} for one in fields)
    is_base = bool(_BASE_NAME.search(cls.node.name or "")) and len(fields) <= _BASE_FIELDS
    return by_tags and is_tagged and not is_base and bool(keys_of(members_of(vm, cls)))


def _struct_named(session: Session, name: str, path: str) -> Class | None:
    vm = session.vm
    found = vm.eval(dotted(name), vm.load(vm.module(path)))
    return found if isinstance(found, Class) and kinds.is_struct(vm, found) else None


def _find(session: Session, pattern: re.Pattern[bytes], path: str) -> list[str]:
    return [b"".join(groups).decode() for groups in pattern.findall(session.memory.text(path) or b"")]
