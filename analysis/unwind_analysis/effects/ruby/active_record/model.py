"""Tell the calls on rows, relations and models from all others."""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.active_record.bulk import Writing
from unwind_analysis.effects.ruby.active_record.members import Members
from unwind_analysis.effects.ruby.active_record.queries import Reading
from unwind_analysis.effects.ruby.active_record.rows import RowCall
from unwind_analysis.effects.ruby.active_record.saving import Saver
from unwind_analysis.effects.ruby.active_record.tracking import SEARCHES, Criteria, Query, Tracked
from unwind_analysis.effects.ruby.controllers import CONTROLLER
from unwind_analysis.effects.ruby.reading import all_spelled, result_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Choice, Const, Handler, Library, Origin, Unknown, Value
from unwind_analysis.exchanges.ruby.macros import constant, macros_of
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.machine import FlowMachine
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.model import ActiveRecord
from unwind_analysis.orms.ruby.active_record.records import BASES, is_abstract, is_model
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step

# In a tracer's state: what stands for each row that another model has given.
_ADOPTED = "adopted rows"
_OF_OTHER_MODELS = ("transaction", "with_lock", "as_json", "to_json", "serializable_hash")
_STORING = {"attach": "create", "purge": "delete"}


class ActiveRecordEffects(Effect):
    name = "activerecord-effects"
    title = "Active Record's reads and writes"
    covers = (
        "Finders, relations, scopes and associations; saves, destroys and bulk writes; validations, "
        "callbacks, `dependent`, `touch`, counter caches, nested attributes, enums, state machines and "
        "Active Storage"
    )
    omits = (
        "The order and the limit of a query, and what other gems add to a save. "
        "All of an `around` callback comes before the write"
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        for key in (f"{base}#new" for base in BASES):
            self.vm.library[key] = partial(_new, self.vm.library[key])

    def foreign(self, call: Call) -> Value | None:
        owner = receiver_of(call.callee)[0]
        if call.name in _OF_OTHER_MODELS:
            return None
        if isinstance(owner, Row):
            return RowCall(call, self._tracked(call.tracer, owner)).perform()
        if query := self._query(call.tracer, owner):
            step = Writing(call, query).perform()
            return result_of(call, step) if step else Reading(call, query).perform()
        return self._store(call) if call.name in _STORING else None

    def perform(self, call: Call) -> Value | None:
        receiver, name = call.receiver, call.name
        if isinstance(receiver, Controller) and name.startswith("current_") and not name.endswith("="):
            return self._signed_in(call, receiver)
        if isinstance(receiver, Choice) and isinstance(call.callee, Choice):
            return self._call_once(call, receiver)
        if isinstance(receiver, Row) and name in ("reload", "clone", "dup"):
            # However a model overrides these, they give such a row.
            call.proceed()
            return Tracked(self.session, receiver.cls, was_new=True) if name == "dup" else receiver
        owner = call.node.callee.owner if isinstance(call.node.callee, ir.Member) else None
        if name != "add" or not (isinstance(owner, ir.Call) and ir.called_name(owner) == "errors"):
            return None
        # This is how a validation of the project's own refuses.
        call.tracer.add(Step("validate", action="fails", expression=f"[{', '.join(all_spelled(call))}]"))
        call.tracer.modelled.add(id(call.node))
        return unknown()

    def operated(self, tracer: Tracer, node: ir.Operator) -> None:
        if node.operator != "<<":
            return
        listed, added = (tracer.seen.get(id(one)) for one in node.operands)
        queries = (one for _, one in alternatives(listed or unknown()) if isinstance(one, Query))
        query = next(queries, None)
        if query and query.criteria.is_whole and (link := query.criteria.link):
            if query.node is node.operands[0]:
                query.withdraw(tracer)
            step = Members(Saver(tracer, link.owner, link.name), link.association).append(added)
            if step and isinstance(first := node.operands[0], ir.Call):
                step.at = first.at

    def finished(self, tracer: Tracer) -> None:
        for test, read in tracer.state.get(SEARCHES, ()):
            test.expression = f"{tracer.spell.name_result(read)} == null"

    def _signed_in(self, call: Call, controller: Controller) -> Value:
        """Where the way to `current_user` is lost, it is taken to be a `User`, as every gem has it."""
        call.tracer.modelled.add(id(call.node))
        found = call.proceed()
        if isinstance(found, Row):
            return self._tracked(call.tracer, found, is_stored=True)
        is_lost = all(
            isinstance(one, Const | Library) or type(one) is Unknown for _, one in alternatives(found)
        )
        cls = constant(self.vm, "User", controller.cls) if is_lost and call.name == "current_user" else None
        if cls is None or not is_model(self.vm, cls):
            return found
        return self._tracked(call.tracer, self.session.model(ActiveRecord).row(cls), is_stored=True)

    def _call_once(self, call: Call, receiver: Choice) -> Value | None:
        """A method is called once, however many rows of one class its receiver may be."""
        held = [one for _, one in alternatives(receiver) if not isinstance(one, Const)]
        rows = [self._tracked(call.tracer, one) for one in held if isinstance(one, Row)]
        is_one = len(rows) == len(held) > 1 and all(map(rows[0].is_like, rows[1:]))
        return call.redirect(self.vm.member(rows[0], call.name)) if is_one else None

    def _tracked(self, tracer: Tracer, row: Row, *, is_stored: bool = False) -> Tracked:
        """A row that no traced call has made may be new in `create`, or as a method's own `self`."""
        if isinstance(row, Tracked):
            return row
        controller: Controller | None = tracer.state.get(CONTROLLER)
        was_new = False if is_stored or (controller and controller.action not in ("new", "create")) else None
        adopted: dict[Row, Tracked] = tracer.state.setdefault(_ADOPTED, {})
        if row not in adopted:
            adopted[row] = Tracked(self.session, row.cls, was_new=was_new, selected=row.selected)
            adopted[row].is_open = not is_stored
        return adopted[row]

    def _query(self, tracer: Tracer, owner: Value | None) -> Query | None:
        if isinstance(owner, Query):
            return owner
        if isinstance(owner, Relation):
            return Query(
                self._tracked(tracer, owner.row, is_stored=True),
                Criteria(),
                ir.Opaque("a library has made it"),
            )
        if isinstance(owner, Namespace) and is_model(self.vm, owner) and not is_abstract(owner):
            return Query(Tracked(self.session, owner, was_new=False), Criteria())
        return None

    def _store(self, call: Call) -> Value | None:
        row, links = chain_of(call.callee)
        attached = (
            macros_of(self.vm, row.cls, "has_one_attached", "has_many_attached")
            if isinstance(row, Row)
            else []
        )
        if not any(one.first == links[0].name for one in attached):
            return None
        tables = ["active_storage_blobs", "active_storage_attachments"]
        for table in tables if call.name == "attach" else reversed(tables):
            call.tracer.add(Step("write", entity=table, action=_STORING[call.name]))
        return unknown()


def _new(usual: Handler, vm: Machine, given: Arguments) -> Value:
    """Ruby gives every class a `new`, so it does not come as a foreign call by itself."""
    if not (isinstance(vm, FlowMachine) and vm.tracer):
        return usual(vm, given)
    callee = Unknown("it is a model's", origin=Origin(given.at(0), "new"))
    return vm.call_foreign(callee, Arguments(given.positional[1:], given.named))
