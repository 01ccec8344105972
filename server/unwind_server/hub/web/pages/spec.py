"""Search the Spec, and show one of its nodes."""

from fastapi import APIRouter, Response

from unwind_analysis.slices.inventory import inventory_of
from unwind_model.hub import Found, Search, SearchPage
from unwind_server.hub.errors import HubError
from unwind_server.hub.views.search import search_spec
from unwind_server.hub.web import fields, nodes
from unwind_server.hub.web.paging import Paging
from unwind_server.hub.web.reading import Named, Reading, named
from unwind_server.hub.web.visits import PageNumber, TheVisit, asked

_PAGE_SIZE = 50

router = APIRouter(prefix="/projects/{project}")


@router.get("/spec")
def spec_page(
    visit: TheVisit,
    project: str,
    q: str = "",
    kind: str = "",
    priority: str = "",
    slice: str = "",
    page: PageNumber = 1,
) -> Response:
    reading, paging = Reading(visit, project), Paging(page, _PAGE_SIZE)
    query = {"q": q, "kind": kind, "priority": priority, "slice": slice}
    search = asked(Search, **query, offset=paging.offset, limit=paging.size)
    found = search_spec(visit.hub, visit.caller, project, search)
    return visit.page(
        "spec",
        project=reading,
        query=query,
        rows=rows_of(reading, found),
        paging=paging._replace(total=found.total),
        problems=found.problems if reading.has_spec else [],
    )


@router.get("/node")
def node_page(visit: TheVisit, project: str, id: str = "") -> Response:
    reading = Reading(visit, project)
    target, spec, docs = reading.node(id), reading.views.spec.value, reading.views.docs.value
    if target is None or spec is None:
        raise HubError("not-found", "the project's Spec has no such id")
    needs = inventory_of(spec).needs
    return visit.page(
        "node",
        project=reading,
        kind=target.kind,
        name=reading.named(target.id),
        node=target.node,
        about=nodes.about(target),
        steps=nodes.steps_of(target),
        rules=nodes.rules_of(target),
        fields_of=lambda schema: fields.fields_of(schema, spec.schemas),
        type_of=fields.type_of,
        limits_of=fields.limits_of,
        owner=reading.owners.get(target.id),
        uses=needs.get(target.id, []),
        used_by=[one for one, needed in needs.items() if target.id in needed],
        items=[one for one in (docs.items if docs else ()) if reading.current(one.id) == target.id],
        gaps=[one for one in reading.gaps if target.id in map(reading.current, one.nodes)],
    )


def rows_of(reading: Reading, found: SearchPage) -> list[tuple[Named, Found]]:
    return [(named(one.id, one.kind, one.title, reading.link("node", id=one.id)), one) for one in found.nodes]
