"""Find the models and their associations, however they are declared."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import Entry, arguments_of, chain_of, entries_of, option_of, receiver_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Choice,
    Class,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.orms.javascript.watching import Seen, Watcher
from unwind_analysis.typings.javascript.decorators import (
    Decorator,
    Decorators,
    called,
    decorators_of,
    decorators_within,
)
from unwind_analysis.typings.javascript.forms import parts_of
from unwind_analysis.typings.javascript.typescript import TypeScript

ASSOCIATIONS = ("belongsTo", "hasOne", "hasMany", "belongsToMany")
DECORATING = "sequelize-typescript"

# It is listed among the associations, with the attribute as its target.
REMOVAL = "removeAttribute"

_DECLARES = re.compile(
    rb"\.define\s*(?:<[^()]*>)?\(\s*[^(),]+,|\.init\s*(?:<[^()]*>)?\(\s*(?:\{|[\w.]+\s*,)|@Table\b"
    rb"|\.(?:belongsTo|hasOne|hasMany|belongsToMany)\("
)
_MENTIONS = re.compile(rb"[sS]equelize")
_SHARED_OPTIONS = re.compile(rb"""\bdefine["']?\s*:\s*\{((?:[^{}]|\{[^{}]*\})*)""")
_SHARED_OPTION = re.compile(rb"""(\w+)["']?\s*:\s*(?:(true|false)|["'](\w+)["'])""")
_SWITCHES = {
    "PrimaryKey": "primaryKey",
    "AutoIncrement": "autoIncrement",
    "Unique": "unique",
    "AllowNull": "allowNull",
    "Default": "defaultValue",
}
_STAMPS = {"CreatedAt": "createdAt", "UpdatedAt": "updatedAt", "DeletedAt": "deletedAt"}
_BY_TYPE = {"string": "STRING", "number": "INTEGER", "boolean": "BOOLEAN", "Date": "DATE"}


class Declared(NamedTuple):
    """`keys` are the attributes that a decorator marks as pointing to a model."""

    name: str
    at: ir.Site
    attributes: list[Entry]
    options: Obj
    cls: Class | None = None
    keys: tuple[tuple[str, Value], ...] = ()


class Association(NamedTuple):
    kind: str
    source: Value
    target: Value
    options: Value
    at: ir.Site


class Declarations:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._vm = session.vm
        self.watcher = Watcher(session.vm, "define", "init", REMOVAL, *ASSOCIATIONS)

    def find(self) -> tuple[list[Declared], list[Association]]:
        memory = self._session.memory
        paths = memory.matching(_DECLARES) if memory.matching(_MENTIONS) else ()
        shared = self._shared_options() if paths else {}
        models: dict[ir.Site, Declared] = {}
        associations: list[Association] = []
        for path in (one for one in paths if "migration" not in one.lower()):
            for seen in self.watcher.calls_in(path):
                if seen.name in (REMOVAL, *ASSOCIATIONS) and seen.receiver:
                    associations.append(
                        Association(
                            seen.name, seen.receiver, seen.arguments.at(0), seen.arguments.at(1), seen.at
                        )
                    )
                elif model := self._called(seen):
                    models[model.at] = model
            for cls in self._session.model(TypeScript).classes(path):
                if table := decorators_of(self._session, cls).of(DECORATING).find("Table"):
                    models[cls.node.at] = self._decorated(cls, table)
                    associations += self._decorated_associations(cls)
        listed = [one._replace(options=Obj(slots={**shared, **one.options.slots})) for one in models.values()]
        return listed, associations

    def _called(self, seen: Seen) -> Declared | None:
        vm, given, cls = self._vm, seen.arguments, seen.receiver
        if seen.name == "define":
            name, attributes, options, cls = text_of(given.at(0)), given.at(1), given.at(2), None
        elif seen.name == "init" and isinstance(cls, Class) and option_of(vm, given.at(1), "sequelize"):
            attributes, options = given.at(0), given.at(1)
            name = text_of(option_of(vm, options, "modelName")) or cls.node.name
        else:
            return None
        entries = entries_of(vm, attributes) if isinstance(attributes, Obj) else []
        if (
            not name
            or not isinstance(attributes, Obj)
            or (entries and not any(type_of(vm, one.value)[0].isupper() for one in entries))
        ):
            return None
        holder = cls if isinstance(cls, Class) else None
        return Declared(
            name,
            holder.node.at if holder else seen.at,
            entries,
            options if isinstance(options, Obj) else Obj(),
            holder,
        )

    def _fields(self, cls: Class) -> Iterator[tuple[ir.Field, Decorators, Value]]:
        structure = self._session.model(TypeScript).structure
        for owner, scope in reversed(list(structure.class_scopes(cls))):
            for field in owner.fields:
                own = decorators_within(self._session, owner, field).of(DECORATING)
                if own.listed:
                    yield field, own, structure.type_of_field(field, scope) if own.find("Column") else TRUE

    def _decorated(self, cls: Class, table: Decorator) -> Declared:
        options = Obj(slots=dict(table.options.slots) if table.options else {})
        attributes, keys = [], []
        for field, own, declared in self._fields(cls):
            for stamp in (one for one in own if one.name in _STAMPS):
                options.slots |= {_STAMPS[stamp.name]: Const(field.name), "timestamps": TRUE}
                options.slots |= {"paranoid": TRUE} if stamp.name == "DeletedAt" else {}
            if key := own.find("ForeignKey"):
                keys.append((field.name, called(self._vm, key.arguments.at(0))))
            if column := own.find("Column"):
                plain = parts_of(self._session.types.plain(declared))[0]
                written = Obj(slots={"type": column.arguments.get(0) or Const(_BY_TYPE.get(plain, ""))})
                if column.options:
                    written.slots = {"type": Const(_BY_TYPE.get(plain, "")), **column.options.slots}
                written.slots |= {
                    _SWITCHES[one.name]: one.arguments.get(0) or TRUE for one in own if one.name in _SWITCHES
                }
                attributes.append(Entry(field.name, written, field.at, True))
        name = text_of(self._vm.read(options, "modelName")) or cls.node.name or "default"
        return Declared(name, cls.node.at, attributes, options, cls, tuple(keys))

    def _decorated_associations(self, cls: Class) -> Iterator[Association]:
        for field, own, _ in self._fields(cls):
            for one in own:
                if (kind := one.name[:1].lower() + one.name[1:]) in ASSOCIATIONS:
                    names = ("through", "foreignKey", "otherKey")[kind != "belongsToMany" :]
                    options = Obj(
                        slots=dict(
                            one.options.slots
                            if one.options
                            else zip(names, one.arguments.positional[1:], strict=False)
                        )
                    )
                    options.slots["as"] = Const(field.name)
                    target = called(self._vm, one.arguments.at(0))
                    yield Association(kind, cls, target, options, field.at or cls.node.at)

    def _shared_options(self) -> dict[Hashable, Value]:
        """The connection's `define` option is often in a file of settings, so it is read as text."""
        memory, found = self._session.memory, dict[Hashable, Value]()
        data = (one for one in memory.named("config.json", "database.json", "default.json"))
        for path in (*data, *memory.matching(_SHARED_OPTIONS)):
            for block in _SHARED_OPTIONS.findall(memory.text(path) or b""):
                live = re.sub(rb"//.*", b"", block)
                for name, flag, text in _SHARED_OPTION.findall(live):
                    found[name.decode()] = Const(flag == b"true" if flag else text.decode())
        return found


def type_of(vm: Machine, attribute: Value) -> tuple[str, Arguments]:
    """Return the name of an attribute's data type, and what that is given."""
    written = option_of(vm, attribute, "type") or attribute
    links = [
        one
        for one in chain_of(written).links
        if one.name.isupper() and one.name not in ("UNSIGNED", "ZEROFILL", "BINARY")
    ]
    if not links:
        return text_of(written) or "", Arguments()
    return links[-1].name, links[-1].arguments or Arguments()


def name_of(model: Value) -> str | None:
    """Return what a value tells of the model that it is: the name that it was defined or looked up by."""
    if isinstance(model, Choice):
        return next(filter(None, (name_of(one) for _, one in model.options)), None)
    if isinstance(model, Class):
        return model.node.name
    if not isinstance(model, Library | Unknown) or model.origin is None:
        return text_of(model)
    given = arguments_of(model)
    if given is None:
        return receiver_of(model)[1]
    receiver, name = receiver_of(model.origin.source)
    if name in ("scope", "unscoped", "schema") and receiver:
        return name_of(receiver)
    return text_of(given.at(0)) if name in ("define", "model") else None
