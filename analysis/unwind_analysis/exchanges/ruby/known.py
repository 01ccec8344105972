"""Values whose shape is known, as Ruby code goes on to use them."""

from functools import partial

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, list_of, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Choice,
    Const,
    Many,
    Obj,
    Seq,
    Symbol,
    Value,
    text_of,
)
from unwind_analysis.languages.ruby.collections import ARRAY_METHODS
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_KEEPING = frozenset(
    {"as_json", "to_json", "to_h", "to_hash", "with_indifferent_access", "utc", "in_time_zone"}
    | {f"{depth}{manner}_keys" for depth in ("", "deep_") for manner in ("symbolize", "stringify")}
)
_OF_HASHES = ("[]", "fetch", "dig", "[]=", "merge", "merge!", "slice", "except", "except!", "delete")


class Known(Shaped):
    """In Ruby every member is called, and the fields of a shape are the entries of a hash."""

    def __init__(self, session: Session, schema: Schema, name: str = "") -> None:
        super().__init__(schema, name)
        self._session = session
        self.born = session.vm.conditions

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in _KEEPING:
            return Builtin(lambda *_: self)
        if name in _OF_HASHES and schemas.properties_of(self.schema):
            return Builtin(partial(self._as_hash, name))
        element = self.element(vm) if name in ARRAY_METHODS else None
        return element and vm.language.builtin_member(vm, list_of(element), name)

    def element(self, vm: Machine) -> Value | None:
        items = schemas.items_of(self.schema)
        return None if items is None else Known(self._session, items)

    def or_else(self, vm: Machine, fallback: Value) -> Value:
        other = self._session.shape(fallback)
        own = schemas.without_null(self.schema)
        is_alike = schemas.types_of(own) == schemas.types_of(other)
        return Known(self._session, own if is_alike else schemas.union_of([own, other]), self.name)

    def _as_hash(self, name: str, vm: Machine, given: Arguments) -> Value:
        fields = schemas.properties_of(self.schema)
        keys = [key for one in given.positional for key in texts_of(one)]
        is_sure = name == "merge" or not vm.conditions_since(self.born)
        if name in ("[]", "fetch", "dig"):
            schema = self.schema
            for step in given.positional if name == "dig" else given.positional[:1]:
                found = schemas.properties_of(schema).get(text_of(step) or "")
                schema = found.schema if found else {}
            return Known(self._session, schema)
        at = vm.call_stack[-1].at if vm.call_stack else None
        evidence, is_open = Evidence("usage", "ruby", at), bool(self.schema.get("additionalProperties"))
        if name in ("[]=", "merge", "merge!"):
            added = given.at(0)
            if name == "[]=":
                added = Obj(is_map=True, is_open=text_of(added) is None)
                added.slots.update((key, given.at(1)) for key in texts_of(given.at(0)))
            more = self._session.shape(added, at)
            is_open |= "type" not in more or "additionalProperties" in more
            for key, one in schemas.properties_of(more).items():
                fields[key] = one._replace(is_required=one.is_required and (is_sure or key in fields))
        elif name == "slice":
            fields = {key: one for key, one in fields.items() if key in keys}
        elif name == "except" or is_sure:
            fields = {key: one for key, one in fields.items() if key not in keys}
        else:
            fields |= {key: Property(key, fields[key].schema, False) for key in keys if key in fields}
        keywords = {"additionalProperties": True} if is_open else {}
        changed = schemas.object_of(fields.values(), schemas.evidence_of(self.schema) or evidence, **keywords)
        if name in ("merge", "slice", "except"):
            return Known(self._session, changed)
        self._schema = changed
        return self if name.endswith("!") else unknown()


def is_collection(vm: Machine, value: Value) -> bool | None:
    """Return None if it is not known."""
    verdicts = set()
    for _, one in alternatives(value):
        if isinstance(one, Seq) or (isinstance(one, Symbol) and one.element(vm)):
            verdicts.add(True)
        elif isinstance(one, Obj) or (isinstance(one, Shaped) and not schemas.is_unknown(one.schema)):
            verdicts.add(False)
    return verdicts.pop() if len(verdicts) == 1 else None


def sample_of(vm: Machine, collection: Value) -> Value:
    """Return what stands for any item of a collection."""
    for item in () if isinstance(collection, Obj) else vm.items(collection):
        sample = item.sample if isinstance(item, Many) else item
        if isinstance(sample, Choice):
            sample = next((one for _, one in sample.options if not isinstance(one, Const)), sample)
        if sample:
            return sample
    return unknown()


def one_or_many(vm: Machine, value: Value, shape: Schema) -> Schema:
    """Return the shape of a value that is rendered as `shape`, or item by item if it is a collection."""
    is_many = is_collection(vm, value)
    if is_many is None:
        return schemas.union_of([shape, schemas.array_of(shape)])
    return schemas.array_of(shape) if is_many else shape


def subject_of(vm: Machine, value: Value) -> Value:
    """Return what is rendered: the value, or each of its items."""
    return sample_of(vm, value) if is_collection(vm, value) else value
