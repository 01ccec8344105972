"""Write the steps that a hand-written endpoint implies: a CRUD shape, or a transition of a lifecycle."""

import json
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, Literal

from unwind_model.flows import Step
from unwind_play.conventions.addresses import Address, address_of, spelled
from unwind_play.conventions.columns import column_named, deletion_mark
from unwind_play.conventions.reading import not_found
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.values import Context
from unwind_play.design.models import ANY
from unwind_play.design.names import name_of
from unwind_play.design.nodes import Column, Property, Route

_SIZES = ("limit", "per_page", "page_size", "take")
_STARTS = ("offset", "skip")
_TOTALS = ("count", "total", "total_count")
_DEFAULT_PAGE_SIZE = 100
_HEALTH_CHECKS = ("health", "healthz", "livez", "ping")
_ACTIONS = {"GET": "read", "POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}

Basis = Literal["crud", "transition", "steps"]


def implied_steps(context: Context, route: Route) -> tuple[list[Step], Basis]:
    declared = route.responses[route.status]
    if route.method == "GET" and route.path.rstrip("/").rpartition("/")[2] in _HEALTH_CHECKS:
        answer = "true" if declared and declared.shape.kind == "boolean" else '{status: "ok"}'
        return [Step(kind="respond", status=str(route.status), expression=answer)], "steps"
    address = address_of(route, context.design)
    shape = _Shape(context, route, address)
    action = _ACTIONS.get(route.method)
    stated = route.endpoint.handling and route.endpoint.handling.action
    if address.is_single and address.verb and action in ("create", "update"):
        return shape.transition(address.verb), "transition"
    makers = {
        ("read", False, None): shape.listing,
        ("read", False, "count"): shape.count,
        ("read", True, None): shape.one,
        ("create", False, None): shape.create,
        ("update", True, None): shape.update,
        ("delete", True, None): shape.delete,
    }
    maker = makers.get((stated or action or "", address.is_single, address.verb))
    if maker is None:
        raise NoConventionError(
            "its method and its path are no CRUD shape; give it a `handling` with its `steps`"
        )
    return maker(), "crud"


class _Shape:
    def __init__(self, context: Context, route: Route, address: Address) -> None:
        self._context = context
        self._route = route
        self._address = address
        self._table = address.table
        self._query = {one.name.snake: one for one in route.parameters.get("query", ())}
        self._has_read_body = False

    def listing(self) -> list[Step]:
        paging, tests = self._paging(), self._filters()
        rows = self._on("read", tests, result="rows", query={"gives": "many", **paging})
        count = self._on("read", tests, result="count", query={"gives": "count"})
        return [count, rows, self._answer(self._wrapped("rows", "count"))]

    def count(self) -> list[Step]:
        read = self._on("read", self._filters(), result="count", query={"gives": "count"})
        return [read, self._answer(self._wrapped("count", "count"))]

    def one(self) -> list[Step]:
        return [*self._find(), self._answer(self._wrapped("row"))]

    def create(self) -> list[Step]:
        given = {column.field: spelled("path", key) for column, key in self._address.pinned}
        write = self._on("write", action="create", values=self._sent() | given, result="row")
        return [write, self._answer(self._wrapped("row"))]

    def update(self) -> list[Step]:
        sent = self._sent()
        if self._route.method == "PUT":
            sent = {name: self._or_reset(name, text) for name, text in sent.items()}
        return [*self._find(), self._change(sent), self._answer(self._wrapped("row"))]

    def delete(self) -> list[Step]:
        mark, declared = deletion_mark(self._table), self._route.responses[self._route.status]
        write = self._change({mark.field: "now()"}) if mark else self._on("write", ["row"], action="delete")
        return [
            *self._find(),
            write,
            self._answer(self._wrapped("row") if declared and declared.shape != ANY else None),
        ]

    def transition(self, verb: str) -> list[Step]:
        wanted = name_of(verb, "action")
        found = [
            (column, one)
            for lifecycle in self._table.entity.lifecycles
            for one in lifecycle.transitions
            if wanted == name_of(one.action or one.target, "action")
            and (column := column_named(self._table.columns, lifecycle.field))
        ]
        if len({(column.field, one.target) for column, one in found}) != 1:
            raise NoConventionError(f"{quoted(verb)} is not one transition in its entity's `lifecycles`")
        column, target, steps = found[0][0], found[0][1].target, self._find()
        if all(one.sources for _, one in found):
            sources = list(dict.fromkeys(source for _, one in found for source in one.sources))
            words = json.dumps(f"Its {column.field} must be {' or '.join(sources)}")
            refusal = Step(kind="throw", status=str(HTTPStatus.CONFLICT.value), expression=words)
            test = f"{spelled('row', column.field)} not in {json.dumps(sources)}"
            steps.append(Step(kind="condition", expression=test, steps=[refusal]))
        sent = self._sent() if self._route.body else {}
        return [
            *steps,
            self._change(sent | {column.field: json.dumps(target)}),
            self._answer(self._wrapped("row")),
        ]

    def _on(self, kind: Literal["read", "write"], tests: Iterable[str] = (), **rest: Any) -> Step:
        expression = " and ".join(tests) or None
        return Step(
            kind=kind, name=self._table.entity.name, target=self._table.id, expression=expression, **rest
        )

    def _find(self) -> list[Step]:
        refusal = Step(kind="throw", status="404", expression=json.dumps(not_found(self._table).message))
        read = self._on("read", self._address.tests, result="row", query={"gives": "one"})
        return [read, Step(kind="condition", expression="not row", steps=[refusal])]

    def _change(self, values: dict[str, str]) -> Step:
        return self._on("write", action="update", values=values, query={"row": "row"})

    def _answer(self, expression: str | None) -> Step:
        """An input that nothing has used stands for something that the convention would leave out."""
        unused = [one.key for one in self._query.values()] + ["body"] * (
            bool(self._route.body) and not self._has_read_body
        )
        if unused:
            raise NoConventionError(f"no convention says what to do with its {quoted(unused[0])}")
        return Step(kind="respond", status=str(self._route.status), expression=expression)

    def _sent(self) -> dict[str, str]:
        """The path has the last word on the columns that it names, and a row keeps its key."""
        self._has_read_body = True
        fixed = [column for column, _ in self._address.pinned] + [*self._table.key] * self._address.is_single
        own = (
            (one.key, column_named(self._table.columns, one.key)) for one in self._context.properties("body")
        )
        return {
            column.field if column else key: spelled("body", key)
            for key, column in own
            if column not in fixed
        }

    def _or_reset(self, name: str, text: str) -> str:
        """What a replacement leaves out goes back to its default, or to null."""
        column = column_named(self._table.columns, name)
        is_plain = column is not None and isinstance(column.default, str | int | float)
        if column and (is_plain or column.is_nullable):
            return f"coalesce({text}, {json.dumps(column.default if is_plain else None)})"
        return text

    def _paging(self) -> dict[str, str]:
        size, start, page = self._take(_SIZES), self._take(_STARTS), self._take(("page",))
        if start and page:
            raise NoConventionError(f"it has both {quoted(start.key)} and {quoted(page.key)}")
        limit = f"max({_number(size, _DEFAULT_PAGE_SIZE)}, 0)" if size else str(_DEFAULT_PAGE_SIZE)
        paging = {"limit": limit} if size or page else {}
        if page:
            paging["offset"] = f"(max({_number(page, 1)}, 1) - 1) * {limit}"
        return paging | ({"offset": f"max({_number(start, 0)}, 0)"} if start else {})

    def _take(self, words: Iterable[str]) -> Property | None:
        own = (one for one in words if one in self._query and not column_named(self._table.columns, one))
        return self._query.pop(next(own, ""), None)

    def _filters(self) -> list[str]:
        found: list[tuple[Column, Property]] = []
        for word, one in list(self._query.items()):
            if column := column_named(self._table.columns, one.key):
                found.append((column, self._query.pop(word)))
        tests = (self._address.equal(column, spelled("query", one.key)) for column, one in found)
        return [*self._address.tests, *tests]

    def _wrapped(self, main: str, total: str | None = None) -> str:
        """Put the result into its response's envelope, such as `{items, total}` or `{order}`."""
        declared = self._route.responses[self._route.status]
        model = self._context.model(declared.shape) if declared else None
        own = model.properties if model else ()
        if total is None:
            is_envelope = len(own) == 1 and not column_named(self._table.columns, own[0].key)
            return f"{{{json.dumps(own[0].key)}: {main}}}" if is_envelope else main
        lists = [one for one in own if one.shape.kind == "array"]
        entries = {one.key: main for one in lists[:1] if main != total}
        entries |= {one.key: total for one in own if one.name.snake in _TOTALS}
        if lacking := next((one for one in own if one.key not in entries), None):
            raise NoConventionError(f"no convention says what {quoted(lacking.key)} is in its response")
        return (
            "{" + ", ".join(f"{json.dumps(key)}: {text}" for key, text in entries.items()) + "}"
            if own
            else main
        )


def _number(one: Property, default: int) -> str:
    return f"coalesce(int({spelled('query', one.key)}), {default})"
