"""Read a struct's fields as GORM's schema parser does."""

import re
from dataclasses import dataclass, replace

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Library, Value
from unwind_analysis.languages.go.names import FUNCTION, MAP, SLICE
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.go.columns import type_in_go, type_in_sql
from unwind_analysis.orms.go.gorm.naming import snake
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column, Default
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.standard import GORM_MODELS, from_text
from unwind_model.spec import FieldType, Generator

_BASE_FIELDS = {"ID": Library("uint"), **dict.fromkeys(("CreatedAt", "UpdatedAt", "DeletedAt"), kinds.TIME)}
_STORED_AS_ONE = ("TYPE", "SERIALIZER")
_TIMESTAMPS: tuple[tuple[str, str, Generator], ...] = (
    ("AUTOCREATETIME", "CreatedAt", "now"),
    ("AUTOUPDATETIME", "UpdatedAt", "updated"),
)
_COMPUTED = re.compile(r".*\(.*\)|current_\w+", re.IGNORECASE)


@dataclass(slots=True)
class Member:
    """A column or, with a `target`, an association. Both versions' settings go by one spelling."""

    name: str
    kind: Value
    at: ir.Site
    settings: dict[str, str]
    column: str
    depth: int = 0
    target: Class | None = None
    is_list: bool = False


def members_of(vm: Machine, kind: Value, prefix: str = "", depth: int = 0) -> list[Member]:
    found: list[Member] = []
    for field in kinds.fields_of(vm, kind) if depth < MAX_SHAPE_DEPTH else ():
        vm.budget.step()
        settings, at = settings_of(field), field.node.at
        if "-" in settings or not field.name[:1].isupper() or at is None:
            continue
        own = field.type(vm)
        is_embedded = (field.is_embedded or "EMBEDDED" in settings) and not _is_scanner(vm, own)
        if is_embedded and kinds.path_of(kinds.pointee(own)) in GORM_MODELS:
            found += (Member(name, of, at, {}, snake(name), depth + 1) for name, of in _BASE_FIELDS.items())
        elif is_embedded and kinds.is_struct(vm, own):
            found += members_of(vm, own, prefix + settings.get("EMBEDDEDPREFIX", ""), depth + 1)
        elif not field.is_embedded or kinds.class_of(own) or type_in_go(kinds.path_of(own)) != "unknown":
            column = prefix + (settings.get("COLUMN") or snake(field.name))
            found += _classified(vm, Member(field.name, own, at, settings, column, depth))
    nearest = {one.column: one for one in sorted(found, key=lambda one: -one.depth)}
    return [one for one in found if nearest[one.column] is one]


def settings_of(field: kinds.Field) -> dict[str, str]:
    written = ";".join(field.tags.get(tag, "") for tag in ("sql", "gorm"))
    pairs = (one.partition(":") for one in written.split(";") if one.strip())
    return {re.sub(r"[ _]", "", name).upper(): value.strip() for name, _, value in pairs}


def keys_of(members: list[Member]) -> list[Member]:
    marked = [one for one in members if one.settings.get("PRIMARYKEY", "false").lower() != "false"]
    return marked or [one for one in members if one.name == "ID" or one.column == "id"][:1]


def index_name(member: Member) -> str | None:
    """Return the name of a field's unique index, which is empty if it has none of its own."""
    settings = member.settings
    is_unique = "UNIQUEINDEX" in settings or "unique" in settings.get("INDEX", "").lower().split(",")
    return (settings.get("UNIQUEINDEX") or settings.get("INDEX", "")).partition(",")[0] if is_unique else None


def column_of(vm: Machine, member: Member, keys: list[Member], *, has_hook: bool) -> Column:
    """The database allows null in any column that is not told otherwise."""
    settings, is_key = member.settings, any(member is key for key in keys)
    written = settings.get("TYPE", "")
    size = re.search(r"char\((\d+)\)", written, re.IGNORECASE) or re.fullmatch(
        r"(\d+)", settings.get("SIZE", "")
    )
    column = Column(
        name=member.name,
        column=member.column,
        type=type_in_sql(written) or _type_of(vm, member),
        at=member.at,
        is_list=written.endswith("[]"),
        is_nullable=not is_key and "NOTNULL" not in settings,
        is_primary=is_key,
        is_unique="UNIQUE" in settings,
    )
    cls = kinds.class_of(member.kind)
    constants = kinds.constants_of(vm, cls) if cls else {}
    states = tuple(one for one in constants.values() if isinstance(one, str | int))
    if states and not kinds.method_of(vm, member.kind, "Value"):
        names = tuple(constants) if isinstance(states[0], int) else ()
        column = replace(column, type="enum", states=states, state_names=names)
    elif written.lower().startswith("enum("):
        column = replace(column, type="enum", states=tuple(re.findall(r"'([^']*)'", written)))
    return replace(
        column,
        max_length=int(size[1]) if size and column.type == "string" else None,
        default=_default(settings.get("DEFAULT"), column),
        generator=_generator(member, column, is_only_key=is_key and len(keys) == 1, has_hook=has_hook),
    )


def _classified(vm: Machine, member: Member) -> list[Member]:
    base = kinds.underlying(vm, member.kind)
    if _is_scanner(vm, member.kind) or any(name in member.settings for name in _STORED_AS_ONE):
        return [member]
    (inner,) = kinds.parts_of(base, SLICE) or (member.kind,)
    if kinds.is_struct(vm, inner):
        return [replace(member, target=kinds.class_of(inner), is_list=inner is not member.kind)]
    is_list = kinds.path_of(base) == SLICE and kinds.path_of(inner) not in ("byte", "uint8")
    is_stored = not is_list and kinds.path_of(base) not in (MAP, FUNCTION, "any") and not kinds.class_of(base)
    return [member] if is_stored else []


def _is_scanner(vm: Machine, kind: Value) -> bool:
    fields = kinds.fields_of(vm, kind)
    is_wrapper = len(fields) == 1 and fields[0].is_embedded and re.match(r"Time$|Null[A-Z]", fields[0].name)
    return bool(is_wrapper or kinds.method_of(vm, kind, "Value") or kinds.method_of(vm, kind, "Scan"))


def _type_of(vm: Machine, member: Member) -> FieldType:
    base = kinds.underlying(vm, member.kind)
    if member.settings.get("SERIALIZER", "").lower() == "json":
        return "json"
    is_bytes = [kinds.path_of(one) for one in kinds.parts_of(base, SLICE)] in (["byte"], ["uint8"])
    return "binary" if is_bytes else type_in_go(kinds.path_of(base))


def _default(written: str | None, column: Column) -> Default | None:
    if written is None or written.lower() in ("null", "(-)"):
        return None
    if _COMPUTED.fullmatch(written):
        return Default(written, is_computed=True)
    return Default(from_text(written.strip("'"), schemas.without_null(column.schema)))


def _generator(member: Member, column: Column, *, is_only_key: bool, has_hook: bool) -> Generator | None:
    settings = member.settings
    for setting, name, generator in _TIMESTAMPS:
        if settings.get(setting, "" if member.name == name else "false") != "false":
            return generator
    is_counted = is_only_key and column.type in ("integer", "bigint")
    if settings.get("AUTOINCREMENT", "" if is_counted else "false").lower() != "false":
        return "autoincrement"
    if not is_only_key:
        return None
    default = settings.get("DEFAULT", "")
    return "uuid" if "uuid" in default.lower() else "custom" if default or has_hook else "none"
