"""The views as the API gives them: plain data, each with its `revision` and its `problems`."""

import json
from typing import Any

from unwind_analysis.context.register import data_of
from unwind_server.hub.accounts.access import Caller
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.views.derived import Derived, View, derived_of
from unwind_server.hub.views.indexing import indexed

Report = dict[str, Any]


def slices_report(hub: Hub, caller: Caller, project: str) -> Report:
    """It has the keys of `unwind_model.slices.Statuses`."""
    derived = derived_of(hub, caller, project)
    with indexed(hub, project, derived, "slices") as (database, rest):
        rows = database.execute("SELECT status FROM slices WHERE project = ? ORDER BY position", (project,))
        return {"revision": derived.files.revision, "slices": [json.loads(one[0]) for one in rows], **rest}


def convergence_report(hub: Hub, caller: Caller, project: str) -> Report:
    derived = derived_of(hub, caller, project)
    view = derived.convergence
    return _report(derived, view.value.to_data() if view.value else {"percent": None}, view)


def gaps_report(hub: Hub, caller: Caller, project: str) -> Report:
    derived = derived_of(hub, caller, project)
    register, view = derived.register.value, derived.context
    context = view.value
    coverage = context and {key: getattr(context, key) for key in ("percent", "covered", "must", "blocked")}
    gaps = list(map(data_of, register.gaps)) if register else []
    return _report(derived, {"coverage": coverage, "gaps": gaps}, view)


def docs_report(hub: Hub, caller: Caller, project: str) -> Report:
    derived = derived_of(hub, caller, project)
    coverage, view = derived.doc_coverage.value, derived.doc_conflicts
    conflicts = [
        {**one._asdict(), "kept": one.kept._asdict(), "dropped": one.dropped._asdict()}
        for one in view.value or ()
    ]
    return _report(derived, {"coverage": coverage and coverage._asdict(), "conflicts": conflicts}, view)


def _report(derived: Derived, data: Report, view: View[Any]) -> Report:
    return {"revision": derived.files.revision, **data, "problems": [one.to_data() for one in view.problems]}
