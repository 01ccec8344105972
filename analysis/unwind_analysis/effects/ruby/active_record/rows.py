"""The methods of one row."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.active_record.assigning import assign, associate, build
from unwind_analysis.effects.ruby.active_record.associations import criteria_of
from unwind_analysis.effects.ruby.active_record.members import Members, collection_behind
from unwind_analysis.effects.ruby.active_record.polymorphic import AnyOwner
from unwind_analysis.effects.ruby.active_record.saving import NOW, Saver
from unwind_analysis.effects.ruby.active_record.tracking import Link, Query, Tracked, step_on
from unwind_analysis.effects.ruby.reading import fields, known_text, result_of, spelled, subject
from unwind_analysis.evaluate.values import Const, Seq, Value
from unwind_analysis.exchanges.ruby.macros import bases_of, macros_of
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.frameworks.rails.ruby import is_set, options_of
from unwind_analysis.orms.ruby.active_record.records import Association, target_of
from unwind_analysis.shapes.steps import Step

_STEPPING = {"increment": "+", "decrement": "-"}
_DISCARDING = {"discard": NOW, "undiscard": "null"}
_CHANGED = re.compile(
    r"(?:(?:saved_change|will_save_change)_to_(?:attribute|(\w+))|(\w+?)(?:_previously)?_changed)\?"
)
_KEYED_SETTERS = ("[]=", "write_attribute")


class RowCall:
    def __init__(self, call: Call, row: Tracked) -> None:
        self._call, self._row, self._tracer, self._session = call, row, call.tracer, call.tracer.vm.session
        self._associations = row.record.associations if row.record else {}

    def perform(self) -> Value | None:
        call, row, name = self._call, self._row, self._call.name
        if name in self._associations:
            return self._follow(self._associations[name])
        if row.record and name.removesuffix("?") in row.record.columns:
            return call.proceed()
        if name in ("new_record?", "persisted?"):
            return unknown() if row.is_new is None else Const(row.is_new == (name == "new_record?"))
        if name in ("assign_attributes", "attributes="):
            assign(call, row)
            return row
        if name in _KEYED_SETTERS or (name.endswith("=") and name[:-1].isidentifier()):
            return self._set()
        if changed := _CHANGED.fullmatch(name):
            column = next(filter(None, changed.groups()), None) or known_text(call.arguments.get(0)) or ""
            return Const(False) if row.is_unchanged(column) else unknown()
        verb, _, rest = name.rstrip("!").partition("_")
        if verb in ("build", "create") and rest in self._associations:
            return self._build(self._associations[rest], is_saved=verb == "create")
        if name in ("reload", "lock!"):
            self._tracer.add(step_on(self._session, "read", row.cls, test=f"id == {subject(call)}.id"))
            return row
        if name in ("valid?", "invalid?", "validate", "validate!"):
            self._saver().validate()
            return unknown()
        if name in (*_STEPPING, "toggle"):
            for column, text in self._stepped().items():
                row.change(column, text)
            return row
        step = self._write() or self._change_state()
        row.is_open |= step is None and (call.node.is_statement or name.endswith("!"))
        return result_of(call, step) if step else None

    def _follow(self, association: Association) -> Value | None:
        """A row keeps the one to which it belongs, so that is read once."""
        call, row, session = self._call, self._row, self._session
        target = target_of(session, row.cls, association.name)
        if found := row.loaded_as(association.name):
            return found
        if "polymorphic" in association.options:
            return AnyOwner(session, row.cls, association.name)
        if target is None:
            return call.proceed()
        link = Link(row, subject(call), association)
        criteria, other = criteria_of(session, link), Tracked(session, target, was_new=False)
        read = None
        if association.kind == "belongs_to" or not row.is_new:
            read = self._tracer.add(step_on(session, "read", target, test=criteria.test))
            call.stands_for(read).result = f"{link.name}.{association.name}"
        if not association.is_many:
            row.load(association.name, other)
            return other
        query = Query(other, criteria, call.node)
        query.read = read
        return query

    def _set(self) -> Value:
        call, row, position = self._call, self._row, int(self._call.name in _KEYED_SETTERS)
        name = (known_text(call.arguments.get(0)) or "*") if position else call.name[:-1]
        text, holder = spelled(call, position), f"{subject(call)}.{name}"
        saver, value = self._saver(), call.arguments.at(position)
        collection = collection_behind(self._session, row, name)
        if collection and row.is_new is False:
            Members(saver, collection).replace()
        else:
            row.change(name, holder if text == UNKNOWN else text, holder)
            associate(row, name, value)
        return value

    def _build(self, association: Association, *, is_saved: bool) -> Value | None:
        target = target_of(self._session, self._row.cls, association.name)
        if target is None:
            return None
        other = Tracked(self._session, target, was_new=True)
        self._row.load(association.name, other)
        criteria = criteria_of(self._session, Link(self._row, subject(self._call), association))
        return build(self._call, other, criteria, is_saved=is_saved)

    def _write(self) -> Step | None:
        call, row, is_strict = self._call, self._row, self._call.name.endswith("!")
        first = call.arguments.get(0)
        match call.name.removesuffix("!"):
            case "save":
                validation = options_of(first).get("validate")
                return self._saver().save(
                    validates=validation is None or is_set(validation), is_strict=is_strict
                )
            case "update" | "update_attributes":
                assign(call, row)
                return self._saver().save(is_strict=is_strict)
            case "update_attribute":
                row.change(known_text(first) or "*", spelled(call, 1))
                return self._saver().save(validates=False)
            case "toggle":
                for column, text in self._stepped().items():
                    row.change(column, text)
                return self._saver().save(validates=False)
            case "update_column":
                return self._saver().write("update", {known_text(first) or "*": spelled(call, 1)})
            case "update_columns":
                return self._saver().write("update", fields(call))
            case "increment" | "decrement":
                return self._saver().write("update", self._stepped())
            case "touch":
                return self._saver().touch(texts_of(Seq(call.arguments.positional)))
            case "destroy":
                return self._saver().destroy()
            case "delete" | "really_destroy":
                return self._saver().write("delete", {})
            case verb if verb in _DISCARDING and "Discard::Model" in bases_of(self._tracer.vm, row.cls):
                row.change("discarded_at", _DISCARDING[verb])
                return self._saver().save(validates=False)
        return None

    def _change_state(self) -> Step | None:
        """An enum has a method for each state, and a machine one for each event."""
        row, record, name = self._row, self._row.record, self._call.name.removesuffix("!")
        is_strict = name != self._call.name
        for column, enum in record.enums.items() if record and is_strict else ():
            if state := enum.state_of(name):
                row.change(column, f'"{state}"')
                return self._saver().save(is_strict=True)
        for cycle in record.lifecycles if record else ():
            if targets := {one.target for one in cycle.transitions if one.action == name}:
                row.change(cycle.field, f'"{targets.pop()}"' if len(targets) == 1 else UNKNOWN)
                # Without a bang, AASM only sets the state.
                is_saved = is_strict or not macros_of(self._tracer.vm, row.cls, "aasm")
                return self._saver().save() if is_saved else None
        return None

    def _stepped(self) -> dict[str, str]:
        call, column = self._call, known_text(self._call.arguments.get(0)) or "*"
        sign = _STEPPING.get(call.name.removesuffix("!"))
        given = call.arguments.get(1)
        by = spelled(call, 1) if given and not options_of(given) else "1"
        return {column: f"{subject(call)}.{column} {sign} {by}" if sign else f"not {subject(call)}.{column}"}

    def _saver(self) -> Saver:
        return Saver(self._tracer, self._row, subject(self._call))
