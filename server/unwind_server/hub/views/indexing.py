"""Keep the nodes and the slices in SQLite, so that a search or a restart need not parse the Spec."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from pydantic import ValidationError

from unwind_analysis.tagged.targets import Target, targets_in
from unwind_model.hub import Found
from unwind_model.slices import Problem, Statuses
from unwind_model.spec import Endpoint, Entity, Provenance
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.views.derived import Derived

# A table's rows, and what is left of the view beside them.
_Rows = tuple[list[tuple[object, ...]], dict[str, Any]]

# Another version may read the same files differently.
_VERSION = version("unwind-lsp")


@contextmanager
def indexed(hub: Hub, project: str, derived: Derived, table: str) -> Iterator[tuple[sqlite3.Connection, Any]]:
    """Give a connection in which the project's rows of `table` are those of `derived`, and the rest."""
    source = derived.slice_inputs if table == "nodes" else derived.files.revision
    inputs = hashlib.sha256(repr((_VERSION, source)).encode()).hexdigest()
    current = "SELECT rest FROM indexed WHERE project = ? AND name = ? AND inputs = ?"
    with hub.database.reading() as database:
        if row := database.execute(current, (project, table, inputs)).fetchone():
            yield database, json.loads(row["rest"])
            return
    rows, rest = TABLES[table](derived)
    with hub.database.writing() as database:
        if not database.execute(current, (project, table, inputs)).fetchone():
            database.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
            for position, one in enumerate(rows):
                values = (project, position, *map(_storable, one))
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
            database.execute(
                "REPLACE INTO indexed VALUES (?, ?, ?, ?)", (project, table, inputs, json.dumps(rest))
            )
        yield database, rest


def _nodes(derived: Derived) -> _Rows:
    spec, slices = derived.spec.value, derived.slices
    owners = slices.value.owners if slices.value else {}
    rows: list[tuple[object, ...]] = []
    for target in targets_in(spec).all if spec else ():
        if target.kind != "field":
            found = _found(target, owners.get(target.id))
            words = "\n".join((found.id, found.title, found.rationale or "", *_inner_names(target.node)))
            text = json.dumps(found.model_dump(mode="json"))
            rows.append(
                (found.kind, found.priority, found.slice, found.title.casefold(), words.casefold(), text)
            )
    return rows, _problems(slices.problems)


def _found(target: Target, slice_id: str | None) -> Found:
    node = target.node if isinstance(target.node, dict) else vars(target.node)
    priority = str(node.get("priority") or "MUST").upper().replace("'", "")
    found = Found(id=target.id, kind=target.kind, title=target.title, priority=priority, slice=slice_id)
    # An operation is plain data, in which people may have written anything.
    for key in ("rationale", "confidence", "provenance"):
        with suppress(ValidationError):
            found = Found.model_validate({**dict(found), key: node.get(key)})
    places = [
        Provenance(**{key: getattr(one, key) for key in Provenance.model_fields}) for one in found.provenance
    ]
    return found.model_copy(update={"provenance": places})


def _inner_names(node: object) -> Iterator[str]:
    if isinstance(node, Endpoint):
        yield from (one.name for one in node.parameters)
        yield from (one.name for one in node.guards)
        yield (node.handler and node.handler.name) or ""
    elif isinstance(node, Entity):
        yield from (one.name for one in node.fields)
    elif isinstance(node, dict):
        yield from (text for key in ("rule", "description") if isinstance(text := node.get(key), str))


def _slices(derived: Derived) -> _Rows:
    view = derived.statuses
    try:
        data = (view.value or Statuses()).to_data()
    except ValueError:
        cause = "a slice's file has a value that is too deep, or that JSON cannot hold"
        return [], {"cycles": [], **_problems([*view.problems, Problem(path="slices", cause=cause)])}
    rows: list[tuple[object, ...]] = [(one["id"], one["state"], json.dumps(one)) for one in data["slices"]]
    return rows, {"cycles": data["cycles"], **_problems(view.problems)}


def _problems(problems: Sequence[Problem]) -> dict[str, Any]:
    return {"problems": [one.to_data() for one in problems]}


def _storable(value: object) -> object:
    """JSON can spell half a surrogate pair, which SQLite cannot hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


TABLES: dict[str, Callable[[Derived], _Rows]] = {"nodes": _nodes, "slices": _slices}
