"""Search a project's Spec."""

import json

from unwind_model.hub import Found, Search, SearchPage
from unwind_server.hub.accounts.access import Caller
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.views.derived import derived_of
from unwind_server.hub.views.indexing import indexed


def search_spec(hub: Hub, caller: Caller, project: str, search: Search) -> SearchPage:
    """Each word must occur, in any case. Nodes with more of them in their title come first."""
    derived, words = derived_of(hub, caller, project), search.q.casefold().split()
    equal = {
        "project": project,
        **search.model_dump(include={"kind", "priority", "slice"}, exclude_none=True),
    }
    where = " AND ".join([*(f"{column} = ?" for column in equal), *["instr(words, ?)"] * len(words)])
    rank = "".join(["+ (instr(title, ?) > 0)"] * len(words))
    values = (*equal.values(), *words)
    with indexed(hub, project, derived, "nodes") as (database, rest):
        (total,) = database.execute(f"SELECT count(*) FROM nodes WHERE {where}", values).fetchone()
        rows = database.execute(
            f"SELECT found FROM nodes WHERE {where} ORDER BY 0 + 0 {rank} DESC, position LIMIT ? OFFSET ?",
            (*values, *words, search.limit, search.offset),
        ).fetchall()
    nodes = [Found.model_validate(json.loads(one["found"])) for one in rows]
    return SearchPage(revision=derived.files.revision, total=total, nodes=nodes, **rest)
