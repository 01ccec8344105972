"""The row at the end of a polymorphic `belongs_to`, whose class shows in what is asked of it."""

import re

from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.effects.ruby.active_record.tracking import Tracked
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Value
from unwind_analysis.exchanges.ruby.macros import own_method, world_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.records import is_model, record_of, target_of


class AnyOwner(Shaped):
    def __init__(self, session: Session, cls: Namespace, name: str) -> None:
        super().__init__({"type": "object"})
        self._session, self._cls, self._role = session, cls, name

    def member(self, vm: Machine, name: str) -> Value | None:
        """A name that only one of the possible classes has settles it."""
        rows = (Tracked(self._session, one, was_new=False) for one in self._classes())
        having = [
            one
            for one in rows
            if (one.record and name in one.record.associations) or own_method(vm, one, name)
        ]
        return vm.member(having[0], name) if len(having) == 1 else None

    def _classes(self) -> list[Namespace]:
        """Return the models that have declared the other side, with `as`."""
        session, world, found = self._session, world_of(self._session.vm), []
        declaring = re.compile(rb"(\bas:|:as *=>) *:%b\b" % re.escape(self._role).encode())
        for path in session.memory.matching(declaring):
            if "models/" not in path:
                continue
            with session.vm.detached():
                world.load(session.vm, path)
            for cls in world.opened[path]:
                cls.prepare(session.vm)
                record = record_of(session, cls) if is_model(session.vm, cls) else None
                sides = record.associations.values() if record else ()
                if any(
                    one.options.get("as") == self._role and self._leads_here(cls, one.name) for one in sides
                ):
                    found.append(cls)
        return list(dict.fromkeys(found))

    def _leads_here(self, cls: Namespace, name: str) -> bool:
        return target_of(self._session, cls, name) in self._cls.ancestors(self._session.vm)
