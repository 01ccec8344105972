"""What the serializers' libraries have in common."""

from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Library, Unknown, Value, text_of
from unwind_analysis.exchanges.ruby.known import Known, subject_of
from unwind_analysis.exchanges.ruby.macros import Declared, bases_of, constant, own_method, run_as
from unwind_analysis.frameworks.rails.ruby import Options, options_of
from unwind_analysis.languages.ruby.calling import send
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.orms.ruby.active_record.model import ActiveRecord
from unwind_analysis.orms.ruby.active_record.records import is_model
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_SUFFIXES = ("Serializer", "Blueprint", "Resource")
_ENCODING = ("serialize", "serializable_hash", "serialized_json", "to_h", "to_hash")


class Serializer(Instance):
    """An instance, with what it is given to render."""

    def __init__(
        self, library: Model, cls: Namespace, subject: Value, options: Options | None = None
    ) -> None:
        super().__init__(cls)
        self.library = library
        self.subject = subject
        self.options = options or {}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return (
            Builtin(lambda *_: self.subject) if name == "object" else unknown() if name[:1] == "@" else None
        )


class Serializers(Model):
    """A library whose serializers inherit from, or include, one of `bases`."""

    bases: ClassVar[tuple[str, ...]]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        for base in self.bases:
            self.vm.library[f"{base}#new"] = self._new

    def document(self, serializer: Serializer) -> Schema:
        """Return the shape of all that an instance renders."""
        return {}

    def shape(self, value: Value) -> Schema | None:
        return self.document(value) if isinstance(value, Serializer) and value.library is self else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        receiver, name = receiver_of(callee)
        schema = self.shape(receiver) if receiver and name in _ENCODING else None
        return None if schema is None else Known(self.session, schema)

    def define(
        self, cls: Namespace, value: Value, build: Callable[[Serializer], Schema], variant: str = ""
    ) -> Schema:
        """Return a serializer's named schema, for the value's model or else for its namesake."""
        row = row_of(self.vm, value)
        model = row.cls if row else self._namesake(cls)
        subject = self.session.model(ActiveRecord).row(model) if model else unknown()
        if cls.at is None:
            return {}
        name = cls.name.replace("::", ".") + (variant and f".{variant}")
        return self.session.define(
            name, cls.at, lambda: build(Serializer(self, cls, subject)), model and model.name
        )

    def object_of(self, cls: Namespace, fields: Iterable[Property]) -> Schema:
        return schemas.object_of(fields, Evidence("serializer", self.name, cls.at))

    def fields(
        self, macro: Declared, shape: Callable[[str], Schema], key: str | None = None
    ) -> Iterator[Property]:
        """Yield the fields that a declaration lists. The option `key` renames one."""
        for name, at in macro.named():
            schema = schemas.marked(shape(name), Evidence("serializer", self.name, at))
            yield Property((key and macro.text(key)) or name, schema, not macro.has("if", "unless"))

    def value_of(self, serializer: Serializer, macro: Declared, name: str, *given: Value) -> Value:
        """Evaluate a field: by its block, by the serializer's method, or by the object's."""
        vm = self.vm

        def evaluate() -> Value:
            if block := macro.call.block:
                return (
                    run_as(vm, serializer, block, *given)
                    if text_of(block) is None
                    else send(vm, serializer.subject, text_of(block) or "")
                )
            method = own_method(vm, serializer, name)
            return vm.call(method, *given) if method else send(vm, serializer.subject, name)

        return unless_thrown(evaluate) or unknown()

    def class_of(self, value: Value | None, near: Namespace) -> Namespace | None:
        """Return the serializer that an option names."""
        found = constant(self.vm, name, near) if (name := text_of(value)) else value
        return (
            found
            if isinstance(found, Namespace) and set(self.bases) & set(bases_of(self.vm, found))
            else None
        )

    def _new(self, vm: Machine, given: Arguments) -> Value:
        cls = given.at(0)
        return (
            Serializer(self, cls, given.at(1), options_of(given.get(2)))
            if isinstance(cls, Namespace)
            else unknown()
        )

    def _namesake(self, cls: Namespace) -> Namespace | None:
        own = cls.name.rpartition("::")[2]
        stems = (own.removesuffix(suffix) for suffix in _SUFFIXES if own.endswith(suffix))
        found = next(filter(None, (constant(self.vm, stem, cls) for stem in stems if stem)), None)
        return found if is_model(self.vm, found) else None


def row_of(vm: Machine, value: Value) -> Row | None:
    """Return the row that a value is, or that its items are."""
    subjects = (one for _, option in alternatives(value) for _, one in alternatives(subject_of(vm, option)))
    return next((one for one in subjects if isinstance(one, Row)), None)
