"""Tell which classes are mapped, and to which tables."""

import re
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, flag_of, site_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Closure, Const, Library, Obj, Seq, Value, is_none, text_of
from unwind_analysis.orms.python.sqlalchemy.mixins import library_table
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python.declarations import decorators_written_on, last_name, made_with
from unwind_analysis.typings.python.records import class_option

# Flask-SQLAlchemy's rule.
_WORD_START = re.compile(r"((?<=[a-z0-9])[A-Z]|(?!^)[A-Z](?=[a-z]))")
_NAMING_BASE = re.compile(
    r"(SQLAlchemy(\(\))?|^flask_appbuilder(\..+)?|\bdb)\.Model$|^advanced_alchemy\..*Base$"
)
_PLAIN_BASES = ("declarative_base", "generate_base", "DeclarativeBase", "DeclarativeBaseNoMeta")
_MAPPING_DECORATORS = ("mapped", "mapped_as_dataclass")


class Reference(NamedTuple):
    table: str
    column: str


def is_sqlmodel(vm: Machine, cls: Class) -> bool:
    return any(last_name(one) == "SQLModel" for one in classes.ancestry(vm, cls))


def is_mapped(vm: Machine, cls: Class) -> bool:
    if is_sqlmodel(vm, cls):
        return bool(flag_of(class_option(vm, cls, "table")))
    line = classes.ancestry(vm, cls)
    if any(last_name(base).startswith("DeclarativeBase") for base in classes.bases(vm, cls)):
        return False
    is_declarative = _names_tables(line) or any(last_name(base) in _PLAIN_BASES for base in line)
    is_declarative = is_declarative or _is_decorated(vm, cls, _MAPPING_DECORATORS)
    if not is_declarative and not _has_other_base(vm, cls):
        return False
    classes.prepare(vm, cls)
    if flag_of(vm.read(cls, "__abstract__")):
        return False
    has_table = _names_tables(line) or library_table(line, "") or "__table__" in cls.slots
    return bool(has_table or any("__tablename__" in owner.slots for owner in lineage(vm, cls)))


def mapped_parent(vm: Machine, cls: Class) -> Class | None:
    return next((one for one in owners_of(vm, cls)[1:] if is_mapped(vm, one)), None)


def lineage(vm: Machine, cls: Class) -> list[Class]:
    """Return the class and its bases, with the class that a generated base was told to inherit from."""
    owners = owners_of(vm, cls)
    for base in classes.ancestry(vm, cls):
        chain = chain_of(base)
        options = [one.arguments.named for one in chain.links if one.arguments]
        if isinstance(chain.root, Obj):
            options.append(made_with(chain.root).named)
        for given in (one.get("cls") or one.get("model_class") for one in options):
            owners += owners_of(vm, given) if isinstance(given, Class) else []
    return list(dict.fromkeys(owners))


def attribute(vm: Machine, cls: Class, owner: Class, name: str) -> Value | None:
    """Return what `owner` binds to a name, as the class that inherits it sees that."""
    value = vm.read(owner, name)
    return vm.call(value, cls) if isinstance(value, Closure) and is_declared_attr(value) else value


def is_declared_attr(value: Value | None) -> bool:
    paths = (
        (one.path for one, _ in value.decorators if isinstance(one, Library))
        if isinstance(value, Closure)
        else ()
    )
    return any("declared_attr" in path for path in paths)


def directive(vm: Machine, cls: Class, name: str) -> Value | None:
    """Return `__tablename__` or its kin. From a mapped class, only a `declared_attr` is inherited."""
    for owner in lineage(vm, cls):
        if name in owner.slots and (
            owner is cls or is_declared_attr(vm.read(owner, name)) or not is_mapped(vm, owner)
        ):
            return attribute(vm, cls, owner, name)
    return None


def declared_table(vm: Machine, cls: Class) -> Value | None:
    """Return the name that a mapped class gives its table. It is null or absent where it gives none."""
    if table := directive(vm, cls, "__table__"):
        return made_with(table).get(0, "name") if last_name(table) == "Table" else table
    return directive(vm, cls, "__tablename__")


def table_of(vm: Machine, cls: Class) -> str | None:
    """Return a mapped class's table, or None if that is not known."""
    declared, name, line = declared_table(vm, cls), cls.node.name or "", classes.ancestry(vm, cls)
    parent = mapped_parent(vm, cls)
    if parent and _names_tables(line) and not _has_own_key(vm, cls):
        return table_of(vm, parent)
    if declared and not is_none(declared):
        return text_of(declared)
    if is_sqlmodel(vm, cls):
        return name.lower()
    if declared is None and _names_tables(line):
        return (parent is None and library_table(line, name)) or snake_case(name)
    return table_of(vm, parent) if parent else library_table(line, name)


def snake_case(name: str) -> str:
    return _WORD_START.sub(r"_\1", name).lower().lstrip("_")


def reference_to(vm: Machine, key: Value) -> Reference | None:
    """Return what a `ForeignKey` points to."""
    given, at = made_with(key), site_of(key)
    match given.written[:1]:
        case [ir.Member(ir.Name() | ir.Member() as owner, name)] if at:
            cls = vm.eval(owner, vm.load(vm.module(at.path)))
            if isinstance(cls, Class) and is_mapped(vm, cls) and (table := table_of(vm, cls)):
                return Reference(table, name)
    return reference_of(given.at(0, "column"))


def reference_of(target: Value) -> Reference | None:
    """Read `"schema.table.column"`, a tuple of those names, or `table.c.column`."""
    if isinstance(target, Seq):
        *_, owner, own = [None, None, *map(text_of, target.items)]
        return Reference(owner, own) if owner and own else None
    if isinstance(target, Const):
        *_, table, column = ["", "", *(text_of(target) or "").split(".")]
        return Reference(table or column, column) if column else None
    chain = chain_of(target)
    made = chain.call("Table")
    name = text_of(made.get(0)) if made else None
    return Reference(name, chain.names[-1]) if name else None


def _names_tables(line: list[Value]) -> bool:
    return any(isinstance(base, Library) and _NAMING_BASE.search(base.path) for base in line)


def _has_other_base(vm: Machine, cls: Class) -> bool:
    """A base may come from a library that is not known, or be the project's own."""
    line = classes.ancestry(vm, cls)[1:]
    if any(isinstance(one, Class) and _is_made_a_base(vm, one) for one in line):
        return True
    if all(isinstance(one, Class) or last_name(one) in ("object", "ABC", "Generic") for one in line):
        return False
    classes.prepare(vm, cls)
    return isinstance(cls.slots.get("__tablename__"), Const)


def _is_made_a_base(vm: Machine, cls: Class) -> bool:
    """One that has `DeclarativeMeta` as its metaclass must bring a registry."""
    classes.prepare(vm, cls)
    has_registry = last_name(vm.read(cls, "registry")) == "registry"
    return has_registry or _is_decorated(vm, cls, ("as_declarative", "as_declarative_base"))


def _is_decorated(vm: Machine, cls: Class, names: tuple[str, ...]) -> bool:
    labels = (ir.label(one) or "" for one in decorators_written_on(vm, cls.node))
    return any(label.partition("(")[0].rpartition(".")[2] in names for label in labels)


def _has_own_key(vm: Machine, cls: Class) -> bool:
    """In Flask-SQLAlchemy, a subclass without a primary key of its own shares its parent's table."""
    values = (vm.read(cls, name) for name in list(cls.slots))
    options = vm.read(cls, "__table_args__")
    constraints = map(last_name, options.items if isinstance(options, Seq) else ())
    is_stated = "__table__" in cls.slots or "PrimaryKeyConstraint" in constraints
    return is_stated or any(flag_of(made_with(one).named.get("primary_key")) for one in values)
