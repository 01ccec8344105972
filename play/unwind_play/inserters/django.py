"""A Django view: a method of the class that serves the path already, or a function and its `path(…)`.

Django chooses a view by the path alone, so a second entry for one path would hide the first or be hidden.
"""

import re

from unwind_analysis.facts import Registration, Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.text import Edit, Text
from unwind_play.inserters.spots import Spot, Wanted, insert_at, insert_before_item
from unwind_play.inserters.stub import Stub, python_hole, quoted

_VIEWSET_ACTIONS = (
    {"GET": "list", "POST": "create"},
    {"GET": "retrieve", "PUT": "update", "PATCH": "partial_update", "DELETE": "destroy"},
)
_IMPORTS = {"path": "django.urls", "require_http_methods": "django.views.decorators.http"}


def insert(wanted: Wanted) -> list[Edit]:
    routes = [one for one in wanted.analysis.routing.routes if one.service == wanted.point.service]
    if same := [one for one in routes if templates.shape(one.template) == templates.shape(wanted.path)]:
        return next(filter(None, (_add_method(wanted, one, routes) for one in same)), [])
    if wanted.point.framework != "django" or not wanted.point.base.endswith("/"):
        return []
    siblings = [one for one in routes if one.base == wanted.point.base and not one.conditions]
    anchors = [one.registration for one in siblings] + list(filter(None, [wanted.point.last_mount]))
    is_caught = any(templates.matches(one.template, wanted.path) for one in routes)
    return next(filter(None, (_add_function(wanted, one, is_first=is_caught) for one in anchors)), [])


def _add_method(wanted: Wanted, route: Route, routes: list[Route]) -> list[Edit]:
    definition, owner, _, own = route.handler.definition, *(route.handler.name or "").rpartition(".")
    name = wanted.method.lower() if own == route.method.lower() else None
    for actions in _VIEWSET_ACTIONS if route.framework == "drf" else ():
        name = actions.get(wanted.method) if actions.get(route.method) == own else name
    # A class that several paths share would give the method to all of them.
    is_shared = any(
        one.handler.name == route.handler.name and one.template != route.template for one in routes
    )
    if not (name and definition and route.handler.is_method) or is_shared:
        return []
    text = wanted.analysis.texts[definition.path]
    unit = parse_unit(definition.path, text)
    if unit is None:
        return []
    statement = unit.statement_at(definition.start, definition.end)
    if b"\n" not in text.data[statement.start : statement.end] and wanted.analysis.source(definition) != own:
        return []
    stub = Stub(wanted.method, "", route.template, "", route.file, text)
    parameters = ", ".join(["self", "request", *templates.parameter_names(route.template)])
    lines = [stub.id_comment("#"), f"def {name}({parameters}):", *python_hole(stub, f"{owner}.{name}")]
    if wanted.analysis.source(definition) != own:
        lines = [stub.indent_step + line for line in lines]
    return [insert_at(text, Spot(statement, ""), lines)]


def _add_function(wanted: Wanted, anchor: Registration, *, is_first: bool) -> list[Edit]:
    file = anchor.call.path
    stub = wanted.stub(file)
    text, unit = stub.text, parse_unit(file, stub.text)
    call = unit and unit.tree.root_node.descendant_for_byte_range(anchor.call.start, anchor.call.end)
    if not (unit and call and call.parent and call.parent.type == "list"):
        return []
    start = next(one for one in call.parent.named_children if not one.is_extra).start_byte
    start = start if is_first else anchor.call.start
    name, own = "_".join(stub.words), stub.own_path
    lines = [
        *(f"from {module} import {one}" for one, module in _IMPORTS.items() if not _imports(text, one)),
        stub.id_comment("#"),
        f'@require_http_methods(["{stub.method}"])',
        f"def {name}({', '.join(['request', *templates.parameter_names(stub.path)])}):",
        *python_hole(stub, name),
    ]
    route = quoted(own.removeprefix("/").replace("{", "<").replace("}", ">"))
    spot = Spot(unit.statement_at(anchor.call.start, anchor.call.end), "", is_before=True)
    return [insert_at(text, spot, lines), insert_before_item(text, file, start, f"path({route}, {name})")]


def _imports(text: Text, name: str) -> bool:
    pattern = rb"^from django\S* import (?:\([^)]*|[^\n(]*)\b%b\b(?! as)" % name.encode()
    return re.search(pattern, text.data, re.MULTILINE) is not None
