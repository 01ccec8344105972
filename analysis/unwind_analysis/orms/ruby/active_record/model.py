"""What the methods of models, relations and rows give."""

import re
from collections.abc import Iterable
from functools import partial

from unwind_analysis.detail.chains import receiver_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, list_of, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.ruby.known import Known
from unwind_analysis.exchanges.ruby.rails.params import may_throw
from unwind_analysis.languages.ruby.calling import block_of, call_block, send
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.assignment import assign, assign_one
from unwind_analysis.orms.ruby.active_record.entities import entities_of
from unwind_analysis.orms.ruby.active_record.records import (
    BASES,
    NAME,
    Record,
    is_model,
    record_of,
    target_of,
)
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.schemas import Schema

# Those of Rails, and of the usual gems for pages, search, tags, slugs and soft deletion.
_NARROWING = re.compile(
    r"all|where|not|or|and|(re)?order|reverse_order|limit|offset|(left_(outer_)?)?joins|includes|preload"
    r"|eager_load|references|distinct|uniq|having|none|unscoped?|rewhere|merge|readonly|lock|load(_async)?"
    r"|reload|to_a|scoped|excluding|without|missing|associated|strict_loading|in_order_of|with_attached_\w+"
    r"|sort(_by)?|reverse|reject|filter|compact|page|per|paginate|without_count|ransack|result|tagged_with"
    r"|friendly|accessible_by|kept|(un)?discarded|with_(deleted|discarded)|only_deleted|find_all_by_\w+"
)
FINDING = re.compile(
    r"(find|find_by|find_by_\w+|first|last|take|second|sole|find_sole_by|find_signed|detect)!?"
)
BUILDING = re.compile(r"(new|build|create|(find|first)_or_(create|initialize)(_by)?|create_or_find_by)!?")
_UPDATING = re.compile(r"(update|update_attributes|assign_attributes|update_columns)!?|attributes=")
_SAVING = re.compile(r"(save|update|update_attributes|create|\w+_or_create\w*|create_\w+)!")
_PAGING = ("pagy", "pagy_array", "pagy_countless", "pagy_keyset")
_ERRORS = schemas.map_of(schemas.array_of(schemas.STRING))


class ActiveRecord(Model):
    name = NAME
    title = "Active Record"
    covers = (
        "`db/schema.rb`, or else the migrations in order; associations, enums, AASM and state_machines; rows "
        "from queries, with `as_json`; the types and validations of the parameters that a model is given"
    )
    omits = "SQL that a migration executes, polymorphic `belongs_to`, and the associations of subclasses"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # One value stands for all rows of a model, so that the arms of a branch agree.
        self._relations: dict[tuple[Namespace, tuple[str, ...] | None], Relation] = {}
        for base in BASES:
            self.vm.library[f"{base}#new"] = self._new

    def entities(self) -> Iterable[Entity]:
        return entities_of(self.session)

    def relation(self, cls: Namespace, selected: tuple[str, ...] | None = None) -> Relation:
        if record := record_of(self.session, cls):
            self.vm.touch(record.at)
        if (cls, selected) not in self._relations:
            self._relations[cls, selected] = Relation(Row(self.session, cls, selected))
        return self._relations[cls, selected]

    def row(self, cls: Namespace) -> Row:
        return self.relation(cls).row

    def shape(self, value: Value) -> Schema | None:
        if isinstance(value, Relation):
            return schemas.array_of(self.session.shape(value.row))
        if not isinstance(value, Row):
            return None
        key = "row", value.cls.name, value.cls.at, value.selected
        return self.session.memo(key, partial(self._shape_of_row, value), Schema())

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        receiver, name = receiver_of(callee)
        if isinstance(receiver, Row):
            return self._of_row(receiver, name, arguments)
        if isinstance(receiver, Namespace) and is_model(self.vm, receiver):
            return self._of_relation(self.relation(receiver), name, arguments)
        if name in _PAGING and (paged := arguments.get(len(texts_of(arguments.get(0))))):
            return Seq([unknown(), paged])
        if name == "transaction" and (block := block_of(arguments)):
            return call_block(self.vm, block)
        return self._of_relation(receiver, name, arguments) if isinstance(receiver, Relation) else None

    def _shape_of_row(self, row: Row) -> Schema:
        sent = send(self.vm, row, "as_json")
        return {} if sent is row else self.session.shape(sent, row.cls.at)

    def _new(self, vm: Machine, given: Arguments) -> Value:
        cls = given.at(0)
        rest = Arguments(given.positional[1:], given.named)
        return (
            isinstance(cls, Namespace) and self._of_relation(self.relation(cls), "new", rest)
        ) or unknown()

    def _of_relation(self, relation: Relation, name: str, given: Arguments) -> Value | None:
        vm, row, block = self.vm, relation.row, block_of(given)
        record = row.record
        if FINDING.fullmatch(name):
            return self._find(relation, name, given)
        if BUILDING.fullmatch(name):
            assign(self.session, row.cls, given.at(0), is_new="_or_" not in name)
            call_block(vm, block, row)
            self._may_be_invalid(name)
            return row
        words = [word for one in given.positional for word in texts_of(one)]
        is_plain = (
            record and words and len(words) >= len(given.positional) and set(words) <= set(record.columns)
        )
        match name:
            case "transaction" if block:
                return call_block(vm, block)
            case "select" | "reselect":
                return relation if block else self.relation(row.cls, tuple(words) if is_plain else ())
            case "pluck" | "ids" if len(words) <= 1:
                return list_of(self._attribute(row, "".join(words) or "id") or unknown())
            case "as_json" | "to_json":
                return list_of(vm.call_with(vm.member(row, "as_json"), given))
            case "where" if self._is_keyless(given):
                return Missing(None)
        if _NARROWING.fullmatch(name) or (record and _is_scope(record, name)):
            return relation
        return None

    def _find(self, relation: Relation, name: str, given: Arguments) -> Value:
        vm, first = self.vm, given.get(0)
        is_strict = name.endswith(("!", "sole", "sole_by")) or (name == "find" and not block_of(given))
        error = Library("ActiveRecord::RecordNotFound")
        if self._is_keyless(given, in_any_probe=True):
            if is_strict:
                raise vm.leave_with(error)
            return Missing(None)
        if is_strict and vm.exchange:
            may_throw(vm.exchange, error)
        is_many = first and (name in ("first", "last", "take") or (name == "find" and isinstance(first, Seq)))
        return relation if is_many and not isinstance(first, Obj) else relation.row

    def _is_keyless(self, given: Arguments, *, in_any_probe: bool = False) -> bool:
        """Say whether a probe looks a row up by what it has left out."""
        exchange = self.vm.exchange
        if not exchange or not exchange.is_probe:
            return False
        if not in_any_probe and (exchange.is_in_handler or not exchange.is_anonymous):
            return False
        keys = [one for v in given.positional for one in (v.slots.values() if isinstance(v, Obj) else (v,))]
        if any(isinstance(one, Missing) or one is NONE or text_of(one) == "" for one in keys):
            return True
        # Beside other keys, a nil that is written down is a filter, as in `deleted_at: nil`.
        return in_any_probe and bool(keys) and all(map(is_none, keys))

    def _of_row(self, row: Row, name: str, given: Arguments) -> Value | None:
        vm, session, record = self.vm, self.session, row.record
        if record and name in record.associations:
            target = target_of(session, row.cls, name)
            return target and (
                self.relation(target) if record.associations[name].is_many else self.row(target)
            )
        if found := self._attribute(row, name):
            return found
        self._may_be_invalid(name)
        if _UPDATING.fullmatch(name):
            assign(session, row.cls, given.at(0), is_new=False)
        elif name.endswith("="):
            assign_one(session, row.cls, name[:-1], given.at(0))
        elif name.startswith(("build_", "create_")):
            target = target_of(session, row.cls, name.partition("_")[2].rstrip("!"))
            return target and self._of_relation(self.relation(target), "new", given)
        elif name.endswith("?") and record:
            return self._test(record, name[:-1])
        match name:
            case "as_json" | "to_json" if name == "to_json" or row.member(vm, "serializable_hash"):
                inner = "as_json" if name == "to_json" else "serializable_hash"
                return vm.call_with(vm.member(row, inner), given)
            case "as_json" | "serializable_hash":
                return Known(session, row.as_json(given.get(0)))
            case "attributes":
                return Known(session, row.attributes())
            case "slice":
                names = [word for one in given.positional for word in texts_of(one)]
                return Obj(is_map=True, slots={one: send(vm, row, one) for one in names})
            case "[]" | "read_attribute":
                return self._attribute(row, text_of(given.at(0)) or "")
            case "errors":
                return Known(session, _ERRORS)
            case "reload" | "lock!" | "destroy" | "destroy!":
                return row
            case "class":
                return row.cls
            case "transaction" | "with_lock":
                return call_block(vm, block_of(given))
        return None

    def _attribute(self, row: Row, name: str) -> Value | None:
        record = row.record
        return (
            Known(self.session, record.schema_of(name), name) if record and name in record.columns else None
        )

    def _test(self, record: Record, name: str) -> Value | None:
        """A test that every request to a guard meets names the role that it asks for."""
        states = ((column, one.state_of(name)) for column, one in record.enums.items())
        column, state = next((one for one in states if one[1]), (name, None))
        if column not in record.columns:
            return None
        if (exchange := self.vm.exchange) and exchange.is_sure and (state or name == "admin"):
            exchange.note_demand(column if state else "role", [state or name])
        return Known(self.session, schemas.BOOLEAN)

    def _may_be_invalid(self, name: str) -> None:
        """A guard that saves what it has made itself is not expected to fail."""
        if self.vm.exchange and self.vm.exchange.is_in_handler and _SAVING.fullmatch(name):
            may_throw(self.vm.exchange, Library("ActiveRecord::RecordInvalid"))


def _is_scope(record: Record, name: str) -> bool:
    is_state = any(one.state_of(name.removeprefix("not_")) for one in record.enums.values())
    return name in record.scopes or is_state or any(name in one.states for one in record.lifecycles)
