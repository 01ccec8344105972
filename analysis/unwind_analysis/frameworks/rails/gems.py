"""What gems add to the mapper. Their blocks are followed, but the routes that they make are unresolved."""

from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Const, Library, Unknown, text_of
from unwind_analysis.frameworks.rails.resources import ResourceMapper
from unwind_analysis.frameworks.rails.ruby import Call, is_set, options_of
from unwind_analysis.frameworks.rails.scopes import piece_of, spelling
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.records import Callee, Place


class GemMapper(ResourceMapper):
    _is_in_unknown_block = False

    def call_gem(self, name: str, call: Call) -> None:
        match name:
            case "devise_for":
                self._devise_for(call)
            case "devise_scope" | "as":
                self.run_in(self.scope, call.block)
            case "authenticate" | "authenticated" | "unauthenticated":
                label, place = f"{name}(…)" if call.positional else name, Place(current_call(self.vm))
                guard = Callee(label, place, value=Library(f"Devise.{name}"))
                scope = replace(self.scope, guards=(*self.scope.guards, guard), is_selective=True)
                self.run_in(scope, call.block)
            case "use_doorkeeper":
                path = call.options.get("scope", Const("oauth"))
                self.unresolved(path, "Doorkeeper adds the routes", is_foreign=True)
            case "api_version" if "module" in call.options and not call.is_open:
                self._api_version(call)
            case _:
                self._unknown(name, call)

    def _devise_for(self, call: Call) -> None:
        if text_of(call.options.get("skip")) != "all":
            for name in call.positional:
                self.unresolved(call.options.get("path", name), "Devise adds the routes", is_foreign=True)
        self.run_in(self.scope, call.block)

    def _api_version(self, call: Call) -> None:
        """Versionist draws the block once for each way in which a client can ask for the version."""
        options = call.options
        module = Const(self.setup.inflections.underscore(spelling(options["module"])).replace(".", "_"))
        if path := options.get("path"):
            value = options_of(path).get("value", path)
            with self.nested():
                self.run_in(self.scope.narrowed(self.vm, {"module": module, "path": value}), call.block)
        if any(is_set(options.get(way)) for way in ("header", "parameter", "default")):
            scope = self.scope.narrowed(self.vm, {"module": module})
            self.run_in(replace(scope, is_selective=True), call.block)

    def _unknown(self, name: str, call: Call) -> None:
        """Such a method may add routes, and may put any prefix before those in its block."""
        caller = self.vm.call_stack[-1] if self.vm.call_stack else None
        if not (call.block or (isinstance(caller, ir.Call) and caller.is_statement)):
            return
        reason = f"`{name}` is no part of Rails' DSL"
        if not self._is_in_unknown_block:
            self.unresolved(call.options.get("at", Const("")), reason, is_foreign=True)
        outer, self._is_in_unknown_block = self._is_in_unknown_block, True
        try:
            self.run_in(self.scope.extended(piece_of(self.vm, Unknown(reason))), call.block)
        finally:
            self._is_in_unknown_block = outer
