"""Pundit's policies, which are evaluated, and CanCanCan's abilities, which are not."""

from functools import partial

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import NONE, Const, Library, Seq, Value, text_of
from unwind_analysis.exchanges.ruby.known import subject_of
from unwind_analysis.exchanges.ruby.macros import Declared, constant, macros_of, own_method
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.exchanges.ruby.rails.params import may_throw
from unwind_analysis.languages.ruby.calling import send
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.orms.ruby.active_record.model import ActiveRecord
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.records import is_model
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.routing.recorder import alternatives


class Pundit(ControllerMethods):
    name = "pundit"
    title = "Pundit"
    covers = "`authorize` and `policy`, by evaluating the policy, `policy_scope` and `permitted_attributes`"
    omits = "What a scope leaves out"

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        given = called.call.positional
        if not given or not any(one.startswith("Pundit") for one in controller.bases):
            return None
        record = (
            given[0].items[-1]
            if isinstance(given[0], Seq) and given[0].is_exact and given[0].items
            else given[0]
        )
        match called.name:
            case "authorize":
                self._authorize(controller, called, self._policy(controller, called, record))
                return record
            case "policy":
                return self._policy(controller, called, record) or controller.doubt()
            case "policy_scope":
                self._user(controller)
                return send(self.vm, record, "all")
            case "permitted_attributes" if policy := self._policy(controller, called, record):
                return self._permitted(controller, policy, record)
        return None

    def _authorize(self, controller: Controller, called: Declared, policy: Value | None) -> None:
        vm, error = self.vm, Library("Pundit::NotAuthorizedError")
        given = called.call.positional
        query = text_of(given[1]) if given[1:] else f"{controller.action}?"
        method = own_method(vm, policy, query) if policy and query else None
        outcome = truth(vm, vm.call(method) if method else controller.doubt())
        if outcome.is_sure and not outcome.guess and controller.exchange.is_anonymous:
            raise vm.leave_with(error)
        if not (outcome.is_sure and outcome.guess):
            may_throw(controller.exchange, error, "not authorized")

    def _policy(self, controller: Controller, called: Declared, record: Value) -> Value | None:
        cls: Value | None = called.call.options.get("policy_class")
        if cls is None:
            first = called.call.positional[0]
            parts = [
                self._name_of(one)
                for one in (first.items if first is not record and isinstance(first, Seq) else [first])
            ]
            cls = constant(self.vm, f"{'::'.join(parts)}Policy", controller.cls.top) if all(parts) else None
        return (
            send(self.vm, cls, "new", self._user(controller), record) if isinstance(cls, Namespace) else None
        )

    def _user(self, controller: Controller) -> Value:
        own = own_method(self.vm, controller, "pundit_user")
        return self.vm.call(own) if own else send(self.vm, controller, "current_user")

    def _permitted(self, controller: Controller, policy: Value, record: Value) -> Value:
        vm, names = self.vm, (f"permitted_attributes_for_{controller.action}", "permitted_attributes")
        method = next(filter(None, map(partial(own_method, vm, policy), names)), None)
        key = inflections_of(self.session).underscore(self._name_of(record)).replace("/", "_")
        if not (method and key):
            return unknown()
        return send(vm, send(vm, controller.params, "require", Const(key)), "permit", vm.call(method))

    def _name_of(self, record: Value) -> str:
        for _, one in alternatives(record):
            subject = subject_of(self.vm, one)
            cls = subject.cls if isinstance(subject, Row | Instance) else subject
            if isinstance(cls, Namespace):
                return cls.name
            if symbol := text_of(one):
                return inflections_of(self.session).camelize(symbol)
        return ""


class CanCan(ControllerMethods):
    name = "cancancan"
    title = "CanCanCan"
    covers = "The row that `load_resource` finds or builds, and what `rescue_from` makes of a refusal"
    omits = "Abilities. An endpoint that only they guard has the auth `unknown`"

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        name = called.name
        if name in ("can?", "cannot?"):
            return controller.doubt()
        if name not in ("authorize!", "authorize_resource", "load_resource", "load_and_authorize_resource"):
            return None
        if name == "authorize!" and not (called.call.positional and text_of(called.call.positional[0])):
            # Action Policy has a method of this name too.
            return None
        if name.startswith("load") and not self._is_skipped(controller, "load"):
            self._load(controller, called)
        if name == "authorize!" or ("authorize" in name and not self._is_skipped(controller, "authorize")):
            controller.exchange.current.is_opaque = True
            may_throw(controller.exchange, Library("CanCan::AccessDenied"), "not authorized")
        return NONE

    def _is_skipped(self, controller: Controller, work: str) -> bool:
        controller.asked.add(("controller", None))
        names = f"skip_{work}_resource", "skip_load_and_authorize_resource"
        return any(one.covers(controller.action) for one in macros_of(self.vm, controller.cls, *names))

    def _load(self, controller: Controller, called: Declared) -> None:
        controller.exchange.sought.add(("path", ("id",)))
        vm, rules, action = self.vm, inflections_of(self.session), controller.action
        own = rules.singularize(controller.path.rpartition("/")[2])
        name = called.first or own
        cls = constant(vm, called.text("class") or rules.camelize(name), controller.cls)
        if cls is None or not is_model(vm, cls):
            controller.is_open = True
            return
        variable = called.text("instance_name") or name
        is_parent = called.has("parent") if "parent" in called.call.options else name != own
        if not is_parent and action in ("new", "create"):
            names = (f"{action}_params", f"{name}_params", "resource_params") if action == "create" else ()
            method = next(filter(None, map(partial(own_method, vm, controller), names)), None)
            found = send(vm, cls, "new", vm.call(method) if method else NONE)
        elif is_parent or "id" in controller.params.in_path:
            found = send(vm, cls, "find", unknown())
        else:
            variable, found = rules.pluralize(variable), self.session.model(ActiveRecord).relation(cls)
        vm.write(controller, f"@{variable}", found)
