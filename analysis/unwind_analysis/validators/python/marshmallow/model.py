"""Describe Marshmallow's schemas, and follow `load` and `dump`."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of, receiver_of, site_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Encoded, Shaped, unknown
from unwind_analysis.evaluate.values import Arguments, Class, Closure, Library, Obj, Unknown, Value, text_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python.declarations import classes_named, made_with
from unwind_analysis.validators.python.marshmallow import declared, fields
from unwind_analysis.validators.python.marshmallow.declared import Options
from unwind_analysis.validators.python.marshmallow.fields import Field

_OPTIONS = ("many", "only", "exclude", "load_only", "dump_only", "partial", "unknown")


class Marshmallow(Model):
    name = "marshmallow"
    title = "Marshmallow"
    covers = (
        "Fields, validators, `Meta`, `only`, `exclude`, `partial`, `data_key`, nesting, envelopes in hooks; "
        "marshmallow-sqlalchemy, Flask-Marshmallow"
    )
    omits = "What `@validates` methods check; dotted names in `only`; values that a field converts from text"
    packages = fields.PACKAGES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.packages |= {"marshmallow", "flask_marshmallow", "marshmallow_sqlalchemy"}

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        return self._described(value, direction, {})

    def schema_of(self, value: Value, direction: Direction) -> Schema | None:
        """Describe what webargs takes for a schema, which may be a dictionary of fields or a factory."""
        value = self.vm.call(value, unknown()) if isinstance(value, Closure) else value
        return self._of_dictionary(value, direction) or self.session.describe(value, direction)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        owner, name = receiver_of(callee)
        is_loading = name in ("load", "loads", "validate")
        if owner is None or not (is_loading or name in ("dump", "dumps", "jsonify")):
            return None
        schema = self._described(owner, "input" if is_loading else "output", arguments.named)
        if schema is None:
            return None
        if not is_loading:
            dumped = Shaped(schema)
            if name == "jsonify":
                return self.vm.call(Library("flask.jsonify"), dumped)
            return Encoded(dumped) if name == "dumps" else dumped
        data = arguments.get(0) or arguments.named.get("json_data") or arguments.at(None, "data")
        data = self.vm.call(Library("json.loads"), data) if name == "loads" else data
        sources = [one for _, one in alternatives(data) if isinstance(one, Input)]
        if sources and (evidence := schemas.evidence_of(schema)):
            # Code that takes either the body or the query means the one that suits the method.
            in_query = sources[0].exchange.linked.method == "GET"
            min(sources, key=lambda one: (one.location == "query") != in_query).must_be(schema, evidence)
        if name == "validate":
            return unknown()
        self.vm.note_thrown(Library("marshmallow.ValidationError()"))
        return self._loaded(owner, schema)

    def _loaded(self, owner: Value, schema: Schema) -> Value:
        """A `post_load` hook may make anything of the data."""
        cls = owner.cls if isinstance(owner, Obj) else None
        meta = declared.meta_of(self.vm, cls) if cls else {}
        if flag_of(meta.get("load_instance")) and "model" in meta:
            return self.session.typed(meta["model"])
        has_hooks = cls and any(declared.hooks_of(self.vm, cls, one) for one in ("post_load", "pre_load"))
        return unknown() if has_hooks else Shaped(schema)

    def _described(self, value: Value, direction: Direction, more: dict[str, Value]) -> Schema | None:
        vm, cls = self.vm, value.cls if isinstance(value, Obj) else value
        named = dict(made_with(value).named) if isinstance(value, Library) else {}
        if isinstance(value, Library) and ".Schema.from_dict()" in value.path:
            made = value.origin.source if value.path.endswith("()()") and value.origin else value
            schema = self._of_dictionary(made_with(made).at(0, "fields"), direction) or {}
            return schemas.array_of(schema) if flag_of((named | more).get("many")) else schema
        if not isinstance(cls, Class) or not declared.is_schema(vm, cls):
            return None
        if isinstance(value, Obj):
            named = {name: one for name in _OPTIONS if (one := vm.read(value, name))}
        options = Options().updated(named).updated(more)
        options = options if direction == "input" else options._replace(partial=False, allows_unknown=None)
        name, build = cls.node.name or "", partial(self._of_class, cls, options, direction)
        schema = self.session.define(
            name, cls.node.at, build, (direction, options, declared.made_from(vm, cls))
        )
        is_many = bool(flag_of((declared.meta_of(vm, cls) | named | more).get("many")))
        schema = schemas.array_of(schema) if is_many else schema
        for hook in declared.hooks_of(vm, cls, "post_dump") if direction == "output" else ():
            if declared.takes_many(hook):
                with vm.detached():
                    schema = declared.after_dump(self.session, hook, schema, is_many=is_many)
        return schema

    def _of_class(self, cls: Class, options: Options, direction: Direction) -> Schema:
        vm, meta = self.vm, declared.meta_of(self.vm, cls)
        own = Options().updated(meta)
        options = options.updated({key: one for key, one in meta.items() if key != "unknown"})
        hooks = declared.hooks_of(vm, cls, "pre_load" if direction == "input" else "post_dump")
        allows_unknown = own.allows_unknown if options.allows_unknown is None else options.allows_unknown
        found = declared.fields_of(self.session, cls)
        schema = self._object(found, cls, options, direction, cls.node.at)
        if direction == "input" and not allows_unknown and not hooks and found:
            schema["additionalProperties"] = False
        for hook in hooks:
            if direction == "input":
                schema = declared.before_load(vm, hook, schema, schema[schemas.EVIDENCE])
            elif not declared.takes_many(hook):
                schema = declared.after_dump(self.session, hook, schema, is_many=False)
        return schema

    def _of_dictionary(self, value: Value, direction: Direction) -> Schema | None:
        entries = entries_of(self.vm, value) if isinstance(value, Obj) and value.is_map else []
        read = {
            one.name: fields.field_of(self.vm, one.value, one.at or site_of(one.value)) for one in entries
        }
        found = {name: field for name, field in read.items() if field}
        return (
            self._object(found, None, Options(), direction, next(iter(found.values())).at) if found else None
        )

    def _object(
        self,
        found: dict[str, Field],
        cls: Class | None,
        options: Options,
        direction: Direction,
        at: ir.Site | None,
    ) -> Schema:
        evidence = Evidence("validator" if direction == "input" else "serializer", self.name, at)
        properties = []
        for name, field in found.items():
            if options.shows(name, direction) and field.goes(direction):
                schema = fields.schema_of(
                    self.vm, field, direction, partial(self._nested, cls, field, direction)
                )
                may_lack = options.partial if isinstance(options.partial, bool) else name in options.partial
                is_required = direction == "output" or (field.is_required and not may_lack)
                marked = schemas.marked(schema, evidence._replace(at=field.at or at))
                properties.append(Property(declared.key_of(self.vm, cls, name, field), marked, is_required))
        return schemas.object_of(properties, evidence)

    def _nested(
        self, cls: Class | None, field: Field, direction: Direction, target: Value, given: Arguments
    ) -> Schema:
        vm, name = self.vm, text_of(target)
        if name == "self" and cls:
            target = cls
        elif name and field.at:
            target = next(
                (
                    one
                    for one in classes_named(self.session, name, field.at.path)
                    if declared.is_schema(vm, one)
                ),
                target,
            )
        elif isinstance(target, Closure):
            target = vm.call(target)
        if listed := self._of_dictionary(target, direction):
            return schemas.array_of(listed) if flag_of(given.named.get("many")) else listed
        options = {
            key: one for key, one in given.named.items() if key in ("many", "only", "exclude", "unknown")
        }
        unseen = schemas.array_of({}) if flag_of(options.get("many")) else {}
        return self._described(target, direction, options) or unseen
