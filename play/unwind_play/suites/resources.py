"""Group the routes of a table into a resource, with what each surely does to a row.

An action has `pins`, the column that each parameter of its path gives; `sets`, the place of the request that
is stored in a column as it is; and `shows`, where the answer has a column. `keeps` are the columns that it
leaves alone, and is null where even other rows may change. One that `isPlain` refuses no row that is there.
"""

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from unwind_play import programs
from unwind_play.conventions.columns import column_named, deletion_mark
from unwind_play.design.names import name_of
from unwind_play.design.nodes import Column, Design, Shape, Table
from unwind_play.design.selecting import contract_of
from unwind_play.suites.conduct import Conduct, parts_in, place_of, unconverted
from unwind_play.suites.inputs import places_of
from unwind_play.suites.rows import Rows
from unwind_play.suites.schemas import Json, Models, properties_of

_KINDS = {
    ("POST", False): "create",
    ("GET", False): "list",
    ("GET", True): "read",
    ("PUT", True): "update",
    ("PATCH", True): "update",
    ("DELETE", True): "delete",
}
_TOUR = ("create", "update", "transition", "delete", "read", "list")
# The types whose values come back exactly as they went in, with the kind that they have on the wire.
_EXACT = {
    **dict.fromkeys(("string", "text", "enum", "uuid", "objectid"), "string"),
    **dict.fromkeys(("integer", "bigint"), "integer"),
    "boolean": "boolean",
}
_ABOUT_THE_CALLER = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


def resources_of(design: Design, conducts: Sequence[Conduct], models: Models, rows: Rows) -> Iterator[Json]:
    for table in design.tables:
        own = [
            (place, one) for place, one in enumerate(conducts) if one.address and one.address.table is table
        ]
        resource = _Resource(table, models, [one for _, one in own])
        actions = [{"endpoint": place, **found} for place, one in own if (found := resource.action(one))]
        if {one["kind"] for one in actions} - {"read", "list"}:
            first = rows.first(table)
            yield {
                "name": table.stored,
                "key": [one.stored for one in table.key],
                "first": {one.stored: first[one.stored] for one in resource.telling if first},
                "refersToItself": any(c.reference and c.reference.table == table.name for c in table.columns),
                "actions": sorted(actions, key=lambda one: _TOUR.index(one["kind"])),
            }


class _Resource:
    def __init__(self, table: Table, models: Models, conducts: Sequence[Conduct]) -> None:
        self._table = table
        self._models = models
        states = [column_named(table.columns, one.field) for one in table.entity.lifecycles]
        self.telling = [c for c in table.columns if c.is_primary or c.is_unique or c.reference or c in states]
        bodies = (p for one in conducts for p in places_of(one.route, models) if p.at[0] == "body")
        self._sent = [column_named(table.columns, one.property.key) for one in bodies]

    def action(self, conduct: Conduct) -> Json | None:
        address, method = conduct.address, conduct.route.method
        assert address
        pinned = [column for column, _ in address.pinned]
        is_one = any(one.is_unique for one in pinned) or all(one in pinned for one in self._table.key)
        move = self._transition(conduct) if address.is_single and method != "GET" else None
        kind = "transition" if move else None if address.verb else _KINDS.get((method, address.is_single))
        # A contract has its own model, which knows when a call is refused.
        kind = None if contract_of(conduct.route.endpoint) else kind
        if kind is None or (address.is_single and not is_one) or not self._does(conduct, kind):
            return None
        writes = [one for one in _writes(conduct) if one.table is self._table]
        # A write under a condition may not happen.
        sure = writes[0] if len(writes) == 1 and not self._has_conditional_write(conduct) else None
        values = sure.values if isinstance(sure, programs.Create | programs.Update) else ()
        changed = [one.column for one in values if not one.if_sent] if kind != "create" else []
        kept = [one.stored for one in self._table.columns if one not in changed and not one.generated]
        items, shows = self._answer(conduct, is_list=kind == "list")
        return {
            "kind": kind,
            "pins": {key: column.stored for column, key in address.pinned},
            "sets": {one.column.stored: at for one in values if (at := _stored_as_sent(one))},
            "keeps": [one for one in kept if one not in _reworked(values)] if sure else None,
            "items": items,
            "shows": shows,
            "isPlain": self._is_plain(conduct, move, values),
            "pageSize": _page_size(conduct),
            "move": move,
        }

    def _does(self, conduct: Conduct, kind: str) -> bool:
        """A POST may be a search, and a DELETE may only mark its row, which can then still be read."""
        if kind not in ("create", "delete") or conduct.is_only_an_address:
            return True
        if conduct.program is None:
            writes = (one for one in conduct.steps if one.get("kind") == "write")
            return any((one.get("action"), one.get("target")) == (kind, self._table.id) for one in writes)
        wanted = programs.Create if kind == "create" else programs.Delete
        return any(isinstance(one, wanted) and one.table is self._table for one in _writes(conduct))

    def _transition(self, conduct: Conduct) -> Json | None:
        assert conduct.address
        words = [
            conduct.address.verb,
            *(one.get("name") for one in conduct.steps if one.get("kind") != "read"),
        ]
        names = {name_of(str(one).rpartition(".")[2], "action") for one in words if one}
        found = [
            (column, one)
            for lifecycle in self._table.entity.lifecycles
            for one in lifecycle.transitions
            if name_of((one.action or one.target).rpartition(".")[2], "action") in names
            and (column := column_named(self._table.columns, lifecycle.field))
        ]
        if not conduct.address.verb or len({(column.field, one.target) for column, one in found}) != 1:
            return None
        column, target = found[0][0], found[0][1].target
        if column.values and target not in column.values:
            return None
        sources = sorted({source for _, one in found for source in one.sources})
        refusals = (one for one in conduct.parts(programs.If) if parts_in(one.then, programs.Fail))
        return {
            "column": column.stored,
            "target": target,
            "sources": sources if all(one.sources for _, one in found) else None,
            "refusesOthers": any(
                c.column == column for one in refusals for c in parts_in(one.test, programs.Cell)
            ),
        }

    def _has_conditional_write(self, conduct: Conduct) -> bool:
        """One is not conditional if all that its test can do besides is to refuse."""
        answers = conduct.parts(programs.Respond)
        tests = (one for one in conduct.parts(programs.If) if _writes_in(one))
        return len(answers) != 1 or any(not parts_in(one, programs.Fail) for one in tests)

    def _is_plain(self, conduct: Conduct, move: Json | None, values: Sequence[programs.Assignment]) -> bool:
        reads: list[programs.Find | programs.FindAll] = [
            *conduct.parts(programs.Find),
            *conduct.parts(programs.FindAll),
        ]
        if len(reads) != 1 or reads[0].table is not self._table or conduct.parts(programs.Invoke):
            return False
        if any(one.is_required for one in conduct.route.parameters["query"]):
            return False
        if move and parts_in(tuple(values), programs.Input):
            return False
        for test in conduct.parts(programs.If):
            statuses = [one.status for one in parts_in(test, programs.Fail)]
            columns = {one.column.stored for one in parts_in(test.test, programs.Cell)}
            is_of_row = not parts_in(test.test, programs.Input) and not parts_in(test.test, programs.Caller)
            is_of_row &= columns <= ({move["column"]} if move and move["sources"] else set())
            if not is_of_row and not (statuses and all(one in _ABOUT_THE_CALLER for one in statuses)):
                return False
        return all(map(self._admits_every_row, reads[0].where))

    def _admits_every_row(self, match: programs.Match) -> bool:
        inputs = parts_in(match.value, programs.Input)
        if match.is_optional:
            return bool(inputs) and not any(one.property.has_default for one in inputs)
        is_mark = match.column == deletion_mark(self._table) and match.value == programs.Constant(None)
        return is_mark or [one.location for one in inputs][:1] == ["path"]

    def _answer(self, conduct: Conduct, *, is_list: bool) -> tuple[list[str] | None, Json]:
        """Return the way to the row or the list in the answer, and the key there of each column."""
        body, at = conduct.route.responses[conduct.route.status], []
        shape = body.shape if body and body.encoding == "json" else Shape("any")
        own = properties_of(shape, self._models)
        inner = [one for one in own if one.shape.kind == "array"] if is_list else own
        if len(inner) == 1 and not column_named(self._table.columns, inner[0].key):
            at, shape = [str(inner[0].key)], inner[0].shape
        if is_list and shape.kind == "array":
            shape = shape.of[0]
        elif is_list and shape.kind != "any":
            return None, {}
        # A row that was read before a write is shown as it was.
        results = [one.result for one in _writes(conduct)]
        cells = {
            (key, cell.column.stored)
            for record in conduct.parts(programs.Record)
            for key, value in record.fields
            if isinstance(cell := unconverted(value), programs.Cell) and cell.column in self._table.columns
            if cell.row in results or not results
        }
        if shape.kind == "any":
            named = {column: key for key, column in sorted(cells)} if not at else {}
            return at, {
                c.stored: named[c.stored] for c in self._table.columns if c.stored in named and _is_exact(c)
            }
        shows: Json = {}
        for one in properties_of(shape, self._models):
            column = column_named(self._table.columns, one.key)
            if column and _is_exact(column, one.shape):
                # Code that the Spec does not determine may count or stamp what no request sends.
                is_own = column in (*self.telling, *self._sent)
                is_own = (one.key, column.stored) in cells if conduct.parts(programs.Record) else is_own
                shows |= {column.stored: one.key} if is_own else {}
        return at, shows


def _writes(conduct: Conduct) -> list[programs.Create | programs.Update | programs.Delete]:
    return _writes_in(conduct.program)


def _writes_in(whole: object) -> list[programs.Create | programs.Update | programs.Delete]:
    return [
        *parts_in(whole, programs.Create),
        *parts_in(whole, programs.Update),
        *parts_in(whole, programs.Delete),
    ]


def _is_exact(column: Column, shape: Shape | None = None) -> bool:
    is_same = shape is None or (
        shape.kind == _EXACT.get(column.type) and shape.format in (None, "uuid", "email")
    )
    return column.type in _EXACT and not column.is_list and is_same


def _stored_as_sent(assignment: programs.Assignment) -> tuple[str, str] | None:
    source = unconverted(assignment.value)
    is_exact = isinstance(source, programs.Input) and _is_exact(assignment.column, source.property.shape)
    return place_of(source) if is_exact else None


def _reworked(values: Sequence[programs.Assignment]) -> list[str]:
    return [one.column.stored for one in values if not _stored_as_sent(one)]


def _page_size(conduct: Conduct) -> int | None:
    """Return a length below which a first page is surely the whole list, if there are pages."""
    limits = tuple(one.limit for one in conduct.parts(programs.FindAll) if one.limit)
    sizes = [one.value for one in parts_in(limits, programs.Constant)]
    sizes += (one.property.default for one in parts_in(limits, programs.Input))
    return min((one for one in sizes if isinstance(one, int) and one > 0), default=0) if limits else None
