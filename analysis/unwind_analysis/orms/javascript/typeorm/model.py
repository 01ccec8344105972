"""TypeORM's entities, and the rows that repositories, managers and query builders give."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, entries_of, flag_of, option_of, receiver_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, Typed, list_of, unknown
from unwind_analysis.evaluate.values import Arguments, Class, Library, Obj, Seq, Unknown, Value, base_of
from unwind_analysis.orms.javascript.typeorm.members import (
    COLUMNS,
    PACKAGE,
    RELATIONS,
    Source,
    members_of,
    outline_of,
)
from unwind_analysis.orms.javascript.typeorm.naming import naming_of
from unwind_analysis.orms.javascript.typeorm.tables import Tables
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.javascript.decorators import decorators_of
from unwind_analysis.typings.javascript.forms import parts_of
from unwind_analysis.typings.javascript.typescript import TypeScript

_DECLARES = re.compile(rb"@(\w+\.)?(Child)?Entity\(")
_OUTLINES = re.compile(rb"new\s+(\w+\.)?EntitySchema\b")
_PAGINATORS = ("nestjs-paginate", "nestjs-typeorm-paginate")
_ONE = (
    *("findOne", "findOneBy", "findOneById", "findOneOrFail", "findOneByOrFail", "getOne", "getOneOrFail"),
    *("preload", "merge"),
)
_MANY = ("find", "findBy", "findByIds", "getMany", "findTrees", "findRoots")
_COUNTED = ("findAndCount", "findAndCountBy", "getManyAndCount")
_WRITTEN = ("save", "create", "remove", "softRemove", "recover")
_SCALARS = dict.fromkeys(("count", "countBy", "getCount"), schemas.INTEGER) | dict.fromkeys(
    ("exist", "exists", "existsBy", "getExists"), schemas.BOOLEAN
)
_UPDATED: dict[str, Schema] = {"generatedMaps": {"type": "array"}, "raw": {}, "affected": schemas.INTEGER}
_CHANGES: dict[str, dict[str, Schema]] = {
    **dict.fromkeys(("update", "softDelete", "restore", "increment", "decrement"), _UPDATED),
    "delete": {"raw": {}, "affected": schemas.INTEGER},
    "insert": {"identifiers": {"type": "array"}, "generatedMaps": {"type": "array"}, "raw": {}},
}


class _Row(Typed):
    """An instance of an entity, which has only the fields that were loaded."""

    def __init__(self, session: Session, cls: Class, loaded: Schema) -> None:
        super().__init__(session, lambda: cls)
        self._loaded = loaded

    @property
    def schema(self) -> Schema:
        return self._loaded


class TypeOrm(Model):
    name = "typeorm"
    title = "TypeORM"
    covers = (
        "`EntitySchema`, and decorated entities with inheritance, embedded classes, trees and join tables, "
        "under the default or a snake case naming strategy; the rows of repositories, managers, query "
        "builders and Nest's paginators"
    )
    omits = "Views, other naming strategies, and the rows and embedded parts of an `EntitySchema`"
    packages = (PACKAGE, *_PAGINATORS)

    def entities(self) -> Iterable[Entity]:
        declared = self.session.model(TypeScript).classes
        classes = [one for path in self.session.memory.matching(_DECLARES) for one in declared(path)]
        known = [*filter(self._is_entity, classes), *self._outlines()]
        if not known:
            return []
        tables = Tables(self.session, naming_of(self.session.memory), known)
        found = [entity for cls in known for entity in tables.entities(cls)]
        # A join table may also be declared as an entity, or from both of its sides.
        taken = {one.table for one in found if not one.is_join_table}
        joins = {one.table: one for one in found if one.table not in taken}
        return [*(one for one in found if not one.is_join_table), *joins.values()]

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        (receiver, name), path = receiver_of(callee), callee.path if isinstance(callee, Library) else ""
        if path.startswith(_PAGINATORS):
            return self._page(path, arguments) if name == "paginate" else None
        cls = self.entity_in([*arguments.positional[:1], receiver]) if receiver else None
        if cls is None:
            return None
        self.vm.touch(cls.node.at)
        if name in _SCALARS:
            return Shaped(_SCALARS[name])
        if name in _CHANGES and arguments.positional and "QueryBuilder" not in path:
            return Obj(slots={key: Shaped(one) for key, one in _CHANGES[name].items()})
        if name not in (*_ONE, *_MANY, *_COUNTED, *_WRITTEN):
            return None
        given = next((one for one in arguments.positional if one is not cls), None)
        row = self._row(cls, None if name in _WRITTEN else arguments.positional[-1:], callee, given)
        if name in _COUNTED:
            return Seq([list_of(row), Shaped(schemas.INTEGER)])
        return list_of(row) if name in _MANY or (name in _WRITTEN and isinstance(given, Seq)) else row

    def _outlines(self) -> Iterator[Source]:
        vm, memory = self.vm, self.session.memory
        for path in memory.matching(_OUTLINES):
            # MikroORM has a class of the same name.
            for node in (
                nodes_of(vm.sources.body(path, ())) if b"typeorm" in (memory.text(path) or b"") else ()
            ):
                if isinstance(node, ir.Call) and ir.called_name(node) == "EntitySchema" and node.arguments:
                    options = vm.eval(node.arguments[0], vm.load(vm.module(path)))
                    yield from filter(None, [outline_of(vm, options, node.at)])

    def _page(self, path: str, given: Arguments) -> Value:
        is_older = path.startswith(_PAGINATORS[1])
        source, options = given.at(0 if is_older else 1), given.at(2)
        cls = self.entity_in([source])
        if cls:
            self.vm.touch(cls.node.at)
        rows = list_of(self._row(cls, [options], source, None) if cls else unknown())
        page = Obj(slots={"items" if is_older else "data": rows, "meta": Shaped({"type": "object"})})
        if not is_older or option_of(self.vm, given.at(1), "route"):
            page.slots["links"] = Shaped({"type": "object"})
        return page

    def _is_entity(self, cls: Value | None) -> bool:
        own = decorators_of(self.session, cls).of(PACKAGE) if isinstance(cls, Class) else None
        return bool(own and own.find("Entity", "ChildEntity"))

    def entity_in(self, pending: list[Value | None]) -> Class | None:
        """Look along a chain of calls for the entity: as an argument, a type argument or a receiver."""
        for value in pending:
            declared = self.session.types.of(value) if value else None
            cls = base_of(declared) if declared else value
            if isinstance(cls, Class) and self._is_entity(cls):
                return cls
            if isinstance(cls, Class):
                declared = self.session.model(TypeScript).structure.library_base(declared or cls)
            held = next(iter(parts_of(declared)[1]), None) if declared else None
            if isinstance(held, Class) and self._is_entity(held):
                return held
            if isinstance(value, Library) and value.origin:
                given = arguments_of(value)
                pending += (one for one in (given.positional[:1] if given else ()) if isinstance(one, Class))
                pending.append(value.origin.source)
        return None

    def _row(self, cls: Class, options: list[Value] | None, callee: Value, written: Value | None) -> Value:
        """Without `options` it is a row that was written, which has what it was given."""
        last = options[0] if options else None
        selected, joined = (self._names(option_of(self.vm, last, key)) for key in ("select", "relations"))
        while isinstance(callee, Library) and callee.origin:
            given, callee = callee.origin.arguments, callee.origin.source
            name, texts = receiver_of(callee)[1], texts_of(given.get(0) if given else None)
            fields = [text.partition(".")[2] for text in texts]
            if name.endswith(("AndSelect", "addSelect")):
                joined += fields
            elif name == "select" and all(fields) and len({text.partition(".")[0] for text in texts}) == 1:
                selected = selected or fields
        if options is None and written:
            joined += self._names(written) if isinstance(written, Obj) else []
            if isinstance(written, _Row):
                return written
        key = ("typeorm row", cls.node.at, tuple(selected), tuple(joined))
        return _Row(
            self.session, cls, self.session.memo(key, partial(self._loaded, cls, selected, joined), {})
        )

    def _names(self, listed: Value | None) -> list[str]:
        names = (
            [one.name for one in entries_of(self.vm, listed)] if isinstance(listed, Obj) else texts_of(listed)
        )
        return [name.partition(".")[0] for name in names]

    def _loaded(self, cls: Class, selected: list[str], joined: list[str]) -> Schema:
        names = set(selected + joined)
        for member in members_of(self.session, cls):
            note = member.decorators.find(*COLUMNS, *RELATIONS, "RelationId", "VirtualColumn")
            if note and note.name in RELATIONS:
                is_loaded = bool(flag_of(option_of(self.vm, note.options, "eager")))
            else:
                is_loaded = bool(
                    note and not selected and flag_of(option_of(self.vm, note.options, "select")) is not False
                )
            names.update([member.name.partition(".")[0]] * is_loaded)
        evidence = Evidence("model", self.name, cls.node.at)
        kept = (
            one._replace(
                schema=schemas.marked(one.schema, evidence._replace(at=one.schema[schemas.EVIDENCE].at))
            )
            for one in schemas.properties_of(self.session.describe(cls, "output") or {}).values()
            if one.name in names
        )
        return schemas.object_of(kept, evidence)
