"""What queries and relationships give while a request is evaluated."""

from functools import partial

from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Shaped, list_of, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Obj,
    Origin,
    Symbol,
    Value,
)
from unwind_analysis.orms.python.sqlalchemy.links import Link, read_link
from unwind_analysis.orms.python.sqlalchemy.mappings import annotation_of, mapping_of
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.python.declarations import classes_named

_NARROWING = {
    *("filter", "filter_by", "where", "order_by", "limit", "offset", "slice", "distinct", "options", "join"),
    *("outerjoin", "select_from", "with_for_update", "execution_options", "params", "unique", "yield_per"),
    *("group_by", "having", "union", "populate_existing", "scalars"),
}
_ONE = {"first", "one", "one_or_none", "get", "scalar", "scalar_one", "scalar_one_or_none"}
_ONE_OR_404 = {"first_or_404", "one_or_404", "get_or_404"}
_PAGE_NUMBERS = ("page", "per_page", "pages", "total")


class Rows(Symbol):
    """A query, a statement or a result. One that `is_empty` asks for what a probe has left out.

    `execute` gives tuples, so its result `is_wrapped` until `scalars` takes the objects out.
    """

    def __init__(
        self, session: Session, cls: Class, *, is_empty: bool = False, is_wrapped: bool = False
    ) -> None:
        super().__init__("it is read from a database")
        self.session = session
        self.cls = cls
        self.is_empty = is_empty
        self.is_wrapped = is_wrapped
        session.vm.touch(cls.node.at)

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in _NARROWING | _ONE | _ONE_OR_404 | {"all", "fetchall", "count", "paginate"}:
            return Builtin(partial(self.method, name))
        return None

    def element(self, vm: Machine) -> Value:
        return unknown() if self.is_wrapped else self.session.typed(self.cls)

    def method(self, name: str, vm: Machine, given: Arguments) -> Value:
        passed = [*given.positional, *given.named.values()]
        is_failed_test = name in ("filter", "where") and any(
            type(o) is Const and o.value is False for o in passed
        )
        is_looked_up = name in ("filter_by", "get", "get_or_404")
        is_empty = (
            self.is_empty or is_failed_test or (is_looked_up and any(isinstance(o, Missing) for o in passed))
        )
        is_wrapped = self.is_wrapped and not name.startswith("scalar")
        rows = Rows(self.session, self.cls, is_empty=is_empty, is_wrapped=is_wrapped)
        if name in _NARROWING:
            return rows
        if name == "count":
            return Shaped(schemas.INTEGER)
        if name == "paginate":
            return _page(list_of(rows.element(vm)))
        if name in _ONE_OR_404:
            self.session.vm.note_thrown(Library("werkzeug.exceptions.NotFound()"))
        if name in _ONE | _ONE_OR_404:
            return Missing(None) if is_empty else rows.element(vm)
        return list_of(rows.element(vm))


class Related(Symbol):
    """A `relationship`, as an instance has it: one row, or a list of them. `origin` has its arguments."""

    def __init__(self, session: Session, origin: Origin) -> None:
        super().__init__("it is read from a database", origin=origin)
        self._session = session

    def member(self, vm: Machine, name: str) -> Value | None:
        if name.startswith("__") or (target := self._target()) is None:
            return None
        rows = Rows(self._session, target)
        if name == "select":
            return Builtin(lambda *_: rows)
        return rows.member(vm, name) or self._session.typed(target).member(vm, name)

    def element(self, vm: Machine) -> Value | None:
        target = self._target()
        return target and self._session.typed(target)

    def _target(self) -> Class | None:
        link = self._link(self.origin) if self.origin else None
        found = classes_named(self._session, link.target, link.at.path) if link else ()
        return next((one for one in found if mapping_of(self._session, one)), None)

    def _link(self, origin: Origin) -> Link | None:
        vm = self._session.vm
        if origin.call is None:
            return None
        owner, annotation = vm.definitions.get(origin.call.at[:2]), None
        if isinstance(owner, Class):
            own = (one.name for one in owner.fields if vm.read(owner, one.name) is self)
            annotation = annotation_of(self._session, owner, next(own, ""))
        return read_link(vm, "", origin.call.at, origin.arguments or Arguments(), annotation)


def _page(items: Value) -> Value:
    """Return Flask-SQLAlchemy's `Pagination`."""
    page = Obj(is_open=True, slots={name: Shaped(schemas.INTEGER) for name in _PAGE_NUMBERS})
    page.slots.update(items=items, has_next=Shaped(schemas.BOOLEAN), has_prev=Shaped(schemas.BOOLEAN))
    return page
