"""REST framework's pagination and filter backends, which give a list its query parameters."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.chains import number_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Shaped, list_of
from unwind_analysis.evaluate.branches import choose, circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Class,
    Const,
    Library,
    Obj,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.python.django.responses import NOT_FOUND, answer
from unwind_analysis.guards.python.django.policies import rest_setting
from unwind_analysis.orms.python.django.declarations import Base, attribute, last_name, library_paths
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.python.django.filters import Filters
from unwind_analysis.validators.python.django.serializers import Representation

if TYPE_CHECKING:
    from unwind_analysis.exchanges.python.django.rest_views import RestView

_LINK = schemas.nullable({"type": "string", "format": "uri"})
# Each with the attributes that name its parameters, their defaults, and the attribute that holds its size.
PAGINATORS: dict[str, tuple[dict[str, str | None], str]] = {
    "PageNumberPagination": ({"page_query_param": "page", "page_size_query_param": None}, "page_size"),
    "LimitOffsetPagination": (
        {"limit_query_param": "limit", "offset_query_param": "offset"},
        "default_limit",
    ),
    "CursorPagination": ({"cursor_query_param": "cursor", "page_size_query_param": None}, "page_size"),
}
_PARAMETERS = {"SearchFilter": "search", "OrderingFilter": "ordering"}
# Read by the methods of a paginator, for a subclass that replaces `paginate_queryset`.
_READERS = {
    "get_limit": "limit_query_param",
    "get_offset": "offset_query_param",
    "get_page_size": "page_size_query_param",
}


class Paginator(Base):
    def __init__(self, vm: DetailMachine, path: str, given: Arguments) -> None:
        super().__init__(path, given)
        self._vm = vm
        self._kind = last_name(path)
        self._names, self._size = PAGINATORS[self._kind]

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        count = Shaped(schemas.INTEGER)
        match name:
            case "paginate_queryset":
                return Builtin(partial(self._paginate, this))
            case "get_paginated_response":
                return Builtin(self._respond)
            case "get_next_link" | "get_previous_link":
                return Builtin(lambda *_: Shaped(_LINK))
            case "count" | "limit" | "offset":
                return count
            case "page":
                pages = Obj(is_open=True, slots=dict.fromkeys(("count", "num_pages", "per_page"), count))
                return Obj(is_open=True, slots={"paginator": pages, "number": count})
            case self._size:
                return rest_setting(self._vm, "PAGE_SIZE") or NONE
        if name in _READERS:
            return Builtin(lambda *_: self._declare(this, _READERS[name]))
        return Const(self._names[name]) if name in self._names else None

    def _paginate(self, this: Value, vm: Machine, given: Arguments) -> Value:
        """Without a size there are no pages, unless the request can give one."""
        size, names = vm.member(this, self._size), list(self._names)
        has_size = not is_none(size) or any(
            attribute(vm, this, one) for one in ("get_page_size", "get_limit")
        )
        if not has_size and self._kind != "LimitOffsetPagination" and not text_of(vm.member(this, names[1])):
            return NONE
        for name in names:
            self._declare(this, name)
        if self._kind != "LimitOffsetPagination":
            self._vm.note_thrown(NOT_FOUND)
        rows = list_of(vm.item(given.at(0, "queryset"), Const(0)))
        condition = circumstance("if the request gives a size")
        return rows if has_size else choose([((condition,), rows), ((condition.opposite,), NONE)])

    def _declare(self, this: Value, option: str) -> Value:
        vm, exchange = self._vm, self._vm.exchange
        named = vm.member(this, option)
        if exchange and isinstance(named, Const) and (name := text_of(named)):
            schema: Schema = schemas.STRING if option == "cursor_query_param" else schemas.INTEGER
            is_size = option in ("limit_query_param", "page_size_query_param")
            size = number_of(vm.member(this, self._size)) if is_size else None
            evidence = Evidence(
                "framework", "rest-framework", named.sources[-1] if named.sources else exchange.here
            )
            exchange.declare("query", (name,), {**schema, "default": size} if size else schema, evidence)
        return Shaped(schemas.INTEGER)

    def _respond(self, vm: Machine, given: Arguments) -> Value:
        at = self._vm.exchange.here if self._vm.exchange else None
        evidence, results = (
            Evidence("framework", "rest-framework", at),
            self._vm.session.shape(given.at(0, "data"), at),
        )
        source = schemas.evidence_of(results) or evidence
        counted = {} if self._kind == "CursorPagination" else {"count": schemas.INTEGER}
        parts = {**counted, "next": _LINK, "previous": _LINK, "results": schemas.marked(results, source)}
        envelope = schemas.object_of((Property(name, one, True) for name, one in parts.items()), evidence)
        return answer(self._vm, 200, Representation(schemas.marked(envelope, source)))


def paginator_of(view: RestView) -> Value:
    vm = view.vm
    cls = attribute(vm, view.this, "pagination_class") or rest_setting(vm, "DEFAULT_PAGINATION_CLASS") or NONE
    view.slots["paginator"] = made = vm.each(
        cls, lambda one: one if is_none(one) else vm.call(view.orm.project.imported(one))
    )
    return made


def may_be_unpaginated(page: Value) -> bool:
    return isinstance(page, Choice) and any(is_none(one) for _, one in page.options)


def apply_filters(view: RestView, rows: Value) -> None:
    vm = view.vm
    listed = attribute(vm, view.this, "filter_backends") or rest_setting(vm, "DEFAULT_FILTER_BACKENDS")
    for _, named in flattened(listed) if listed else ():
        backend = view.orm.project.imported(named)
        for path in library_paths(vm, backend):
            _apply_library_filter(view, backend, last_name(path), rows)
        if isinstance(backend, Class):
            own = attribute(vm, vm.call(backend), "filter_queryset")
            if isinstance(own, Bound):
                vm.call(own, view.request, rows, view.this)
        elif not isinstance(backend, Library) or not backend.path.startswith(
            ("rest_framework", "django_filters")
        ):
            view.exchange.lend(vm.member(view.request, "query_params"), "")


def _apply_library_filter(view: RestView, backend: Value, kind: str, rows: Value) -> None:
    vm, exchange = view.vm, view.exchange
    if kind in ("DjangoFilterBackend", "RestFrameworkFilterBackend"):
        filters, query = exchange.session.model(Filters), vm.member(view.request, "query_params")
        if cls := view.option("filterset_class", "filter_class"):
            filters.apply(cls, query)
        elif fields := view.option("filterset_fields", "filter_fields"):
            filters.apply_fields(view.orm.model_behind(rows) or view.model(), fields, query, view.at)
    elif kind in _PARAMETERS:
        usual = _PARAMETERS[kind]
        if usual != "search" or view.option("search_fields") or attribute(vm, backend, "get_search_fields"):
            named = attribute(vm, backend, f"{usual}_param") or rest_setting(vm, f"{usual.upper()}_PARAM")
            evidence = Evidence("framework", "rest-framework", view.at)
            exchange.declare("query", (text_of(named) or usual,), schemas.STRING, evidence)
