"""Find Prisma's schemas, and give the shapes of its queries and of its generated types."""

import posixpath
import re
from collections.abc import Iterable

from unwind_analysis.detail import foreign
from unwind_analysis.detail.chains import entries_of, flag_of, option_of, receiver_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.symbols import Missing, Shaped
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Closure,
    Const,
    EnumMember,
    Library,
    Obj,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.javascript.prisma.models import DataModel, keys_of, modified
from unwind_analysis.orms.javascript.prisma.parsing import Block, parse
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_GIVE_ONE = ("findUnique", "findUniqueOrThrow", "findFirst", "findFirstOrThrow")
_WRITE_ONE = ("create", "update", "upsert", "delete")
_GIVE_MANY = ("findMany", "createManyAndReturn", "updateManyAndReturn")
_GIVE_COUNT = ("createMany", "updateMany", "deleteMany")
QUERIES = frozenset({*_GIVE_ONE, *_WRITE_ONE, *_GIVE_MANY, *_GIVE_COUNT, "count", "aggregate", "groupBy"})
_EXPORT = re.compile(r"[@.]?[\w/-]*prisma[\w/-]*\.(?:\$Enums\.|Prisma\.)?(\w+)")
_INPUT_TYPE = re.compile(r"(\w+?)(Unchecked)?(Create|Update)Input")
# The generated client holds a copy of the schema.
_COPIES = re.compile(r"(^|/)(generated|\.prisma|migrations)/")


class Prisma(Model):
    name = "prisma"
    title = "Prisma"
    covers = (
        "Schemas in one or several files, `@map`, enums and implicit join tables; rows with `select`, "
        "`include` and `omit`; the generated types of models and their inputs"
    )
    omits = "Client extensions, the client's own `omit`, aggregates, and `GetPayload`"

    def entities(self) -> Iterable[Entity]:
        """A schema that is kept once for each database gives its entities once."""
        found: dict[object, Entity] = {}
        for entity in (entity for one in self._data_models() for entity in one.entities()):
            found.setdefault((entity.name, entity.table, *sorted(c.name for c in entity.columns)), entity)
        return found.values()

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        first = arguments.at(0)
        if name == "$transaction" and subject:
            return self.vm.call(first, subject) if isinstance(first, Closure | Bound) else first
        if isinstance(callee, Library) and callee.path.endswith("Prisma.validator()"):
            return arguments.at(max(len(arguments.positional) - 1, 0))
        if (found := self.queried(callee, first)) is None:
            return None
        data, model = found
        self.vm.touch(model.at)
        parts = [one.value for one in entries_of(self.vm, first)] if isinstance(first, Obj) else []
        if isinstance(lacking := foreign.leave(self.vm, name, [first, *parts]), Missing):
            return lacking
        evidence = Evidence("model", self.name, model.at)
        if name in _GIVE_COUNT:
            return Shaped(schemas.object_of([Property("count", schemas.INTEGER, True)], evidence))
        if name in ("count", "aggregate", "groupBy"):
            is_number = name == "count" and not option_of(self.vm, first, "select")
            return Shaped(schemas.INTEGER if is_number else {})
        row = self._row(data, model, first, 0)
        return Shaped(schemas.array_of(row) if name in _GIVE_MANY else row)

    def queried(self, callee: Library | Unknown, options: Value) -> tuple[DataModel, Block] | None:
        """Return the model that a call is a query of."""
        subject, name = receiver_of(callee)
        if name not in QUERIES or subject is None or not (delegate := receiver_of(subject)[1]):
            return None
        return self.model_of(delegate, callee, name, options)

    def model_of(
        self, delegate: str, callee: Library | Unknown, name: str, options: Value
    ) -> tuple[DataModel, Block] | None:
        found = self._find(delegate[:1].upper() + delegate[1:]) or self._find(delegate)
        return found if found and found[1].kind != "enum" and self._is_query(callee, name, options) else None

    def member(self, value: Library | Unknown) -> Value | None:
        found = self._exported(value)
        if found is None or found[1].kind != "enum":
            return None
        return Obj(slots={one.name: EnumMember(one.name, name=one.name) for one in found[1].members})

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        if found := self._exported(value):
            block = found[1]
            if block.kind == "enum":
                return schemas.enum_of(one.name for one in block.members) if block.members else None
            build = lambda: self._row(*(self._find(block.name, block.at.path) or found), None, 0)  # noqa: E731
            return self.session.define(block.name, block.at, build)
        exported = _EXPORT.fullmatch(value.path) if isinstance(value, Library) else None
        kind = _INPUT_TYPE.fullmatch(exported[1]) if exported else None
        found = self._find(kind[1]) if kind else None
        return self._input(*found, is_unchecked=bool(kind[2]), verb=kind[3]) if kind and found else None

    def _is_query(self, callee: Library | Unknown, name: str, first: Value) -> bool:
        """Other libraries have methods of these names too."""
        if name.startswith("find") or (isinstance(callee, Library) and "prisma" in callee.path.lower()):
            return True
        return is_none(first) or any(option_of(self.vm, first, key) for key in ("data", "where", "by"))

    def _exported(self, value: Value) -> tuple[DataModel, Block] | None:
        found = (
            _EXPORT.fullmatch(value.path) if isinstance(value, Library) and "prisma" in value.path else None
        )
        return self._find(found[1]) if found else None

    def _find(self, name: str, near: str = "") -> tuple[DataModel, Block] | None:
        """Of several schemas, take the one that is nearest to the code."""
        near = near or (self.vm.call_stack[-1].at.path if self.vm.exchange and self.vm.call_stack else "")
        found = [
            (one, own)
            for one in self._data_models()
            if (own := (one.models.get(name) or one.enums.get(name)))
        ]
        return max(found, key=lambda pair: len(posixpath.commonprefix([near, pair[1].at.path])), default=None)

    def _data_models(self) -> list[DataModel]:
        empty: list[DataModel] = []
        return self.session.memo(self.name, self._read_files, empty)

    def _read_files(self) -> list[DataModel]:
        """A file with a data source starts a schema, which the files beside and below it join."""
        memory = self.session.memory
        paths = memory.ending(".prisma")
        paths = tuple(path for path in paths if not _COPIES.search(path)) or paths
        ordered = sorted(paths, key=lambda path: (not path.endswith("/schema.prisma"), path))
        files = {path: parse(path, memory.text(path) or b"") for path in ordered}
        roots = [path for path, blocks in files.items() if any(one.kind == "datasource" for one in blocks)]
        groups: dict[str, list[Block]] = {}
        for path, blocks in files.items():
            above = [root for root in roots if path.startswith(posixpath.join(posixpath.dirname(root), ""))]
            root = path if path in roots else max(above, key=lambda one: one.count("/"), default="")
            groups.setdefault(root, []).extend(blocks)
        return [DataModel(blocks) for blocks in groups.values() if blocks]

    def _row(self, data: DataModel, model: Block, options: Value | None, depth: int) -> Schema:
        select, include, omit = (option_of(self.vm, options, key) for key in ("select", "include", "omit"))
        select = None if is_none(select) else select
        is_shaped = any(one and not is_none(one) for one in (select, include, omit))
        evidence = Evidence("serializer" if is_shaped else "model", self.name, model.at)
        if depth > MAX_SHAPE_DEPTH or isinstance(select, Unknown | Library):
            return {}
        members = {one.name: one for one in model.members if one.type and "ignore" not in one.attributes}
        omitted = {one.name: flag_of(one.value) for one in entries_of(self.vm, omit)} if omit else {}
        fields = [
            Property(one.name, schemas.marked(data.schema(one), evidence._replace(at=one.at)), is_sure)
            for one in ([] if select else data.scalars(model))
            if one.name in members and not omitted.get(one.name)
            for is_sure in [omitted.get(one.name, False) is False]
        ]
        chosen = select or include
        for name, held, at, is_sure in entries_of(self.vm, chosen) if chosen else ():
            field = members.get(name)
            if (isinstance(held, Const) and not held.value) or not (field or name == "_count"):
                continue
            if field is None:
                schema = self._counts(data, model, held, evidence._replace(at=at or model.at))
            elif field.type in data.models:
                self.vm.touch(data.models[field.type].at)
                schema = modified(self._row(data, data.models[field.type], held, depth + 1), field)
            else:
                schema = data.schema(field)
            own = evidence._replace(at=at or (field or model).at)
            fields.append(
                Property(name, schemas.marked(schema, own), is_sure and isinstance(held, Const | Obj))
            )
        is_open = isinstance(chosen, Unknown | Library) or (isinstance(chosen, Obj) and chosen.is_open)
        return schemas.object_of(fields, evidence, **({"additionalProperties": True} if is_open else {}))

    def _counts(self, data: DataModel, model: Block, options: Value, evidence: Evidence) -> Schema:
        names = [one.name for one in model.members if one.type in data.models and one.modifier == "[]"]
        if select := option_of(self.vm, options, "select"):
            names = [one.name for one in entries_of(self.vm, select) if flag_of(one.value) is not False]
        return schemas.object_of((Property(name, schemas.INTEGER, True) for name in names), evidence)

    def _input(self, data: DataModel, model: Block, *, is_unchecked: bool, verb: str) -> Schema:
        """An unchecked input takes foreign keys and counters, and a checked one takes relations."""
        evidence = Evidence("type", self.name, model.at)
        keys = {name for one in model.members for name in keys_of(one)}
        fields = []
        for one in model.members:
            default = one.attributes.get("default")
            is_counter = default is not None and default.names("value", 0) == ("autoincrement",)
            if not one.type or (keys_of(one) if is_unchecked else one.name in keys or is_counter):
                continue
            schema = {"type": "object"} if one.type in data.models else data.schema(one)
            is_required = verb == "Create" and not (one.modifier or default or "updatedAt" in one.attributes)
            fields.append(
                Property(one.name, schemas.marked(schema, evidence._replace(at=one.at)), is_required)
            )
        return schemas.object_of(fields, evidence)
