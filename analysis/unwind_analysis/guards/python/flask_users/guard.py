"""What the extensions share: the current user, and the functions that load one."""

import re

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Missing, Typed, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Unknown,
    Value,
    innermost_function,
)
from unwind_analysis.exchanges.python.flask.context import Global
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.typings.python.declarations import classes_in, functions_under, last_name

_USER_MIXIN = re.compile(rb"UserMixin\b")


class CurrentUser(Global):
    """The proxy that is there for anonymous requests too."""

    has_inputs = False

    def __init__(self, guard: "Guard") -> None:
        super().__init__(guard.vm)
        self.guard = guard

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        user = self.guard.user()
        if name == "_get_current_object":
            return Builtin(lambda *_: user)
        if name in ("is_authenticated", "is_anonymous"):
            return Const(name == "is_anonymous") if isinstance(user, Missing) else unknown()
        return vm.member(user, name)


class Guard(Model):
    """`loaders` are the decorators of the project's functions that look a user up."""

    loaders: tuple[str, ...] = ()

    def schemes(self) -> list[Scheme]:
        return []

    def user(self) -> Value:
        if (exchange := self.vm.exchange) is None:
            return unknown()
        for scheme in self.schemes():
            exchange.offer(scheme)
        return exchange.identity(self.session.once((self.name, "user"), self._loaded))

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        is_of_module = isinstance(owner, Library) and "(" not in owner.path
        return CurrentUser(self) if is_of_module and name in ("current_user", "current_identity") else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """A wrapper may apply a decorator as it runs: `login_required(view)(…)`."""
        exchange, view = self.vm.exchange, arguments.at(0)
        if exchange and isinstance(callee, Library) and innermost_function(view):
            return view if self.middleware(exchange, callee) else None
        return None

    def _loaded(self) -> Value:
        functions = (one for name in self.loaders for one in functions_under(self.session, name))
        results = (self.vm.call(one, unknown(), unknown()) for one in functions)
        typed = (one for found in results for _, one in alternatives(found) if isinstance(one, Typed))
        return next(typed, None) or self._by_mixin() or unknown()

    def _by_mixin(self) -> Value | None:
        """A flow has to know whose table is written. The class of users usually has the extension's mixin."""
        paths = self.session.memory.matching(_USER_MIXIN) if "effects" in self.vm.roles else ()
        declared = (cls for path in paths for cls in classes_in(self.vm, path))
        found = [cls for cls in declared if "UserMixin" in map(last_name, classes.bases(self.vm, cls))]
        return self.session.typed(found[0]) if len(found) == 1 else None
