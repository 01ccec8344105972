"""A model's instance and a relation, as a request sees them, and how a row looks in JSON."""

from __future__ import annotations

from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Const, Obj, Value
from unwind_analysis.exchanges.ruby.known import is_collection, subject_of
from unwind_analysis.exchanges.ruby.macros import macros_of, own_method
from unwind_analysis.frameworks.rails.ruby import options_of
from unwind_analysis.languages.ruby.calling import find_method, send
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.records import NAME, Record, record_of
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

# What Devise keeps out of JSON.
_SECRETS = frozenset(
    {"encrypted_password", "reset_password_token", "reset_password_sent_at", "remember_created_at"}
    | {"sign_in_count", "current_sign_in_at", "last_sign_in_at", "current_sign_in_ip", "last_sign_in_ip"}
    | {"password_salt", "confirmation_token", "confirmed_at", "confirmation_sent_at", "remember_token"}
    | {"unconfirmed_email", "failed_attempts", "unlock_token", "locked_at"}
)


class Row(Shaped):
    """`selected` are its only attributes, if a query chose some. They are not known if it is empty."""

    def __init__(self, session: Session, cls: Namespace, selected: tuple[str, ...] | None) -> None:
        super().__init__({"type": "object"})
        self.cls = cls
        self.selected = selected
        self._session = session

    @property
    def record(self) -> Record | None:
        return record_of(self._session, self.cls)

    def member(self, vm: Machine, name: str) -> Value | None:
        return unknown() if name.startswith("@") else find_method(vm, self.cls.ancestors(vm), self, name)

    def entries(self, vm: Machine) -> list[Value] | None:
        return None

    def attributes(self) -> Schema:
        record = self.record
        if not record or not record.columns or self.selected == ():
            return {}
        names = (name for name in record.columns if name in (self.selected or record.columns))
        fields = (Property(name, record.schema_of(name), True) for name in names)
        return schemas.object_of(fields, Evidence("model", NAME, record.at))

    def as_json(self, given: Value | None) -> Schema:
        """Do what Active Model does with `only`, `except`, `methods`, `include` and `root`."""
        session, record, options = self._session, self.record, options_of(given)
        is_unclear = (
            given is not None
            and not isinstance(given, Const)
            and (not isinstance(given, Obj) or given.is_open)
        )
        if record is None or is_unclear:
            return {}
        vm, fields = session.vm, schemas.properties_of(self.attributes())
        evidence = Evidence("serializer" if options else "model", NAME, record.at)
        if "only" in options:
            names = [name for name in texts_of(options["only"]) if name in fields or not fields]
            fields = {name: fields.get(name) or Property(name, {}, True) for name in names}
        elif not fields:
            return {}
        else:
            hidden = {
                "type",
                *texts_of(options.get("except")),
                *(_SECRETS if macros_of(vm, self.cls, "devise") else ()),
            }
            fields = {name: one for name, one in fields.items() if name not in hidden}
        for _, one in flattened(options.get("methods", NONE)):
            for name in texts_of(one):
                fields[name] = self._field(one, name, session.shape(send(vm, self, name)), evidence)
        for _, one in flattened(options.get("include", NONE)):
            nested: list[tuple[str, Value | None]]
            nested = (
                [(entry.name, entry.value) for entry in entries_of(vm, one)] if isinstance(one, Obj) else []
            )
            for name, inner in nested or [(name, None) for name in texts_of(one)]:
                fields[name] = self._field(one, name, self._included(name, inner), evidence)
        schema = schemas.object_of(fields.values(), evidence)
        if isinstance(root := options.get("root"), Const) and root.value:
            own = inflections_of(session).underscore(self.cls.name.rpartition("::")[2])
            return schemas.object_of(
                [Property(own if root.value is True else str(root.value), schema, True)], evidence
            )
        return schema

    def _included(self, name: str, options: Value | None) -> Schema:
        vm = self._session.vm
        value = send(vm, self, name)
        subject = subject_of(vm, value)
        schema = subject.as_json(options) if isinstance(subject, Row) else {}
        return schemas.array_of(schema) if is_collection(vm, value) else schema

    @staticmethod
    def _field(key: Value, name: str, schema: Schema, evidence: Evidence) -> Property:
        at = key.sources[-1] if isinstance(key, Const) and key.sources else evidence.at
        return Property(name, schemas.marked(schema, evidence._replace(at=at)), True)


class Relation(Shaped):
    def __init__(self, row: Row) -> None:
        super().__init__({"type": "array"})
        self.row = row

    def member(self, vm: Machine, name: str) -> Value | None:
        return own_method(vm, self.row.cls, name)

    def element(self, vm: Machine) -> Value | None:
        return self.row
