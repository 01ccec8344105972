"""SQLAlchemy's tables as entities, and its queries as rows."""

from collections.abc import Callable, Iterable

from unwind_analysis.detail.chains import receiver_of, site_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, Typed
from unwind_analysis.evaluate.calls import origin_of_call
from unwind_analysis.evaluate.values import Applied, Arguments, Class, Library, Obj, Unknown, Value, is_none
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.languages import common
from unwind_analysis.orms.python.sqlalchemy import columns, tables
from unwind_analysis.orms.python.sqlalchemy.entities import entities_of
from unwind_analysis.orms.python.sqlalchemy.mappings import Mapping, mapping_of
from unwind_analysis.orms.python.sqlalchemy.rows import Related, Rows
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.declarations import last_name
from unwind_analysis.typings.python.forms import take_apart

# What projects compute their tables' names with. The package `inflection` is a port of Rails' rules.
_INFLECTIONS = Inflections()
_NAMING: dict[str, Callable[[str], str]] = {
    "inflection.underscore": _INFLECTIONS.underscore,
    "inflection.pluralize": _INFLECTIONS.pluralize,
    "inflection.tableize": lambda name: _INFLECTIONS.pluralize(_INFLECTIONS.underscore(name)),
    "pydantic.alias_generators.to_snake": _INFLECTIONS.underscore,
    "humps.decamelize": _INFLECTIONS.underscore,
    "humps.depascalize": _INFLECTIONS.underscore,
    "flask_sqlalchemy.model.camel_to_snake_case": tables.snake_case,
}
# A session's methods that take a statement, by the method of its rows that they stand for.
_RUNNERS = {"scalars": "scalars", "exec": "scalars", "stream_scalars": "scalars", "scalar": "scalar"}
_RUNNERS |= {name: name for name in ("paginate", "first_or_404", "one_or_404")}
_GETTERS = {"get": "get", "get_one": "get", "get_or_404": "get_or_404"}


class SqlAlchemy(Model):
    name = "sqlalchemy"
    title = "SQLAlchemy, Flask-SQLAlchemy and SQLModel"
    covers = (
        "Declarative and imperative mapping, `Mapped`, mixins, `declared_attr`, `Table`, inheritance, "
        "constraints, `TypeDecorator`, relationships and cascades, rows from queries"
    )
    omits = (
        "Reflected tables; tables that libraries add; classes made in functions; queries of single columns"
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.packages |= {"sqlalchemy", "flask_sqlalchemy", "sqlmodel"}

    def entities(self) -> Iterable[Entity]:
        return entities_of(self.session)

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        if inner := self.unwrap(value):
            return self.session.describe(inner, direction)
        mapping = self._mapping(value)
        if mapping is None or not isinstance(value, Class) or tables.is_sqlmodel(self.vm, value):
            return None
        return self.session.define(mapping.name, mapping.at, lambda: self._row(value), "row")

    def unwrap(self, declared: Value) -> Value | None:
        is_mapped = isinstance(declared, Applied) and last_name(declared.base) == "Mapped"
        return (
            declared.arguments[0]
            if isinstance(declared, Applied) and is_mapped and declared.arguments
            else None
        )

    def shape(self, value: Value) -> Schema | None:
        """A column, as the methods of its class see it on `self`."""
        made = columns.column_within(value)
        at = site_of(made) if made else None
        if not isinstance(made, Library) or at is None:
            return None
        annotation = made.declared and self.unwrap(made.declared())
        form = take_apart(self.vm, annotation) if annotation else None
        return columns.read_column(self.vm, "", at, made, form).column.schema

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        if name in ("name", "key") and (made := columns.column_within(owner)):
            return columns.name_in_code(self.vm, made, is_key=name == "key")
        if isinstance(owner, Class):
            return Rows(self.session, owner) if name == "query" and self._mapping(owner) else None
        # An instance also has the columns of a `Table`, and of bases that are not in its own line.
        cls = self.session.types.of(owner) if isinstance(owner, Obj | Typed) else None
        mapping = self._mapping(cls) if cls else None
        own = (one.column for one in (mapping.all_fields if mapping else ()) if one.column.name == name)
        return next((Shaped(column.schema, name) for column in own), None)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, first = self.vm, arguments.at(0)
        receiver, name = receiver_of(callee)
        if isinstance(callee, Library) and callee.path in _NAMING:
            return common.pure(_NAMING[callee.path])(vm, arguments)
        if isinstance(callee, Library) and name in ("relationship", "relation", "dynamic_loader"):
            return Related(self.session, origin_of_call(vm, callee, arguments))
        if isinstance(first, Rows):
            if name in ("execute", "stream"):
                return Rows(self.session, first.cls, is_empty=first.is_empty, is_wrapped=True)
            return first.method(_RUNNERS[name], vm, Arguments()) if name in _RUNNERS else None
        if isinstance(first, Class) and name in ("query", "select", *_GETTERS) and self._mapping(first):
            if name in _GETTERS:
                return Rows(self.session, first).method(_GETTERS[name], vm, arguments)
            return Rows(self.session, first) if is_none(arguments.at(1)) else None
        if name in ("isoformat", "strftime") and columns.column_within(receiver):
            return Shaped(schemas.STRING)
        return None

    def _row(self, cls: Class) -> Schema:
        """The mapping is asked for here, so that the schema is dropped when the class is edited."""
        mapping = self._mapping(cls)
        if mapping is None:
            return {}
        return Entity(
            name=mapping.name,
            table=mapping.table,
            at=mapping.at,
            evidence=Evidence("model", self.name, mapping.at),
            columns=tuple(one.column for one in mapping.all_fields),
        ).row()

    def _mapping(self, value: Value) -> Mapping | None:
        return mapping_of(self.session, value) if isinstance(value, Class) else None
