"""A Rails action with its route: in the resource's controller or, if there is none, in a new one."""

import posixpath
import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.facts import Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.routing import templates
from unwind_analysis.text import Edit, Span, Text
from unwind_play.holes import SENTINEL
from unwind_play.inserters import rails_routes
from unwind_play.inserters.spots import Spot, Wanted, insert_at
from unwind_play.inserters.stub import Stub

_CONTROLLER_FILE = re.compile(r"((?:.*/)?app/controllers/)((?:\w+/)*)(\w+)_controller\.rb")
_CLASS = re.compile(rb"^[ \t]*class +([\w:]+) *< *([\w:]+)", re.MULTILINE)


class _Controller(NamedTuple):
    """`collection` is the shape of its resource's path, or empty if the path does not name it."""

    root: str
    folder: str
    name: str
    collection: str

    @property
    def file(self) -> str:
        return f"{self.root}{self.folder}{self.name}_controller.rb"

    @property
    def namespace(self) -> str:
        return self.collection.rpartition("/")[0]


class _Action(NamedTuple):
    controller: _Controller
    route: Route
    definition: Span


def insert(wanted: Wanted) -> list[Edit]:
    analysis = wanted.analysis
    if not any(wanted.point.call == service.span for service in analysis.routing.services):
        return []
    routes = (route for route in analysis.routing.routes if route.service == wanted.point.service)
    actions = [action for route in routes if (action := _action_of(route))]
    controller = _controller_for(wanted, actions)
    kin = [one for one in actions if one.controller.file == controller.file]
    text = analysis.texts.get(controller.file)
    if text and not kin:
        return []
    stub = replace(wanted.stub(wanted.point.call.path), own_path=_respelled(wanted, controller, kin))
    own = replace(stub, file=controller.file, text=text or Text(b""))
    name = _action_name(own, controller)
    to = f"{'/' * _is_isolated(wanted)}{controller.folder}{controller.name}#{name}"
    registration = rails_routes.in_resources(
        wanted, [one.route for one in kin], controller.collection, name
    ) or rails_routes.at_top_level(wanted, stub, to)
    if registration is None:
        return []
    hole = own.hole("#", name, f'raise NotImplementedError, "{SENTINEL} {name}"')
    lines = [replace(stub, file=registration.span.path).id_comment("#"), f"def {name}", *hole, "end"]
    if text is None:
        return [own.text.insert_lines(own.file, 0, _class(wanted, controller, actions, lines)), registration]
    last, unit = max(one.definition for one in kin), parse_unit(own.file, text)
    method = unit.statement_at(last.start, last.end) if unit else last
    return [insert_at(text, Spot(method, ""), lines), registration]


def _action_of(route: Route) -> _Action | None:
    definition = route.handler.definition
    named = _CONTROLLER_FILE.fullmatch(definition.path) if definition else None
    # An inherited action is in the file of another class than the route's.
    cls = (route.handler.name or "").partition("#")[0].rpartition(":")[2].lower()
    if definition is None or named is None or cls != f"{named[3].replace('_', '')}controller":
        return None
    start, found, _ = f"{templates.shape(route.template)}/".partition(f"/{named[3]}/")
    collection = start + found[:-1] if found else ""
    return _Action(_Controller(named[1], named[2], named[3], collection), route, definition)


def _controller_for(wanted: Wanted, actions: list[_Action]) -> _Controller:
    """Take the innermost resource that holds the path, or name a new one in the innermost namespace."""
    shape = f"{templates.shape(wanted.path)}/"
    known = [one for one in dict.fromkeys(action.controller for action in actions) if one.collection]
    if holding := [one for one in known if shape.startswith(f"{one.collection}/")]:
        return max(holding, key=lambda one: len(one.collection))
    around = Counter(
        (one.namespace, one.root, one.folder) for one in known if shape.startswith(f"{one.namespace}/")
    )
    service = wanted.point.call.path.rpartition("config/")[0]
    namespace, root, folder = max(
        around, key=lambda one: (len(one[0]), around[one]), default=("", f"{service}app/controllers/", "")
    )
    segment = re.search(r"/([A-Za-z][\w-]*)(?=/)", shape[len(namespace) :], re.ASCII)
    if segment is None:
        return _Controller(root, folder, "pages", "")
    return _Controller(root, folder, _snake(segment[1]), shape[: len(namespace) + segment.end()])


def _respelled(wanted: Wanted, controller: _Controller, kin: list[_Action]) -> str:
    """Name the parameters as the controller's callbacks expect them."""
    segments = [re.sub(r"\{.*?\}", lambda name: _snake(name[0]), one) for one in wanted.own_path.split("/")]
    shapes, depth = templates.shape(wanted.own_path).split("/"), controller.collection.count("/") + 1
    if controller.collection and shapes[depth : depth + 1] == ["{}"] and "{id}" not in segments:
        segments[depth] = "{id}"
    for length in (depth, depth + 1):
        for action in kin:
            if templates.shape(action.route.template).split("/")[:length] == shapes[:length]:
                segments[:length] = action.route.path.split("/")[:length]
                break
    return templates.with_unique_names("/".join(segments))


def _action_name(stub: Stub, controller: _Controller) -> str:
    rest = templates.shape(stub.path).removeprefix(controller.collection)
    name = rails_routes.STANDARD_ACTIONS.get(rest, {}).get(stub.method)
    name = name or "_".join(re.findall(r"[a-z][a-z0-9]*", _snake(rest)))
    is_free = name and not re.search(rb"\bdef %b\b" % name.encode(), stub.text.data)
    return name if is_free else "_".join(stub.words)


def _class(wanted: Wanted, controller: _Controller, actions: list[_Action], body: list[str]) -> list[str]:
    """Write a controller with the modules, nesting and superclass that most of its neighbours have."""
    texts = wanted.analysis.texts
    neighbours = {
        one.controller.file: (one.route.handler.name or "").split("::")[:-1]
        for one in actions
        if (one.controller.root, one.controller.folder) == (controller.root, controller.folder)
    }
    styles = Counter(
        (tuple(modules), b"::" in found[1], found[2].decode())
        for file, modules in neighbours.items()
        if (found := _CLASS.search(texts[file].data))
    )
    default: tuple[tuple[str, ...], bool, str] = ((), False, "ApplicationController")
    modules, is_compact, parent = max(styles, key=styles.__getitem__, default=default)
    name = f"{controller.name.title().replace('_', '')}Controller"
    heads = [f"module {one}" for one in modules if not is_compact]
    for head in reversed([*heads, f"class {'::'.join([*modules * is_compact, name])} < {parent}"]):
        body = [head, *(f"  {line}" for line in body), "end"]
    return body


def _is_isolated(wanted: Wanted) -> bool:
    """Such an engine puts its module before each controller's name, unless that starts with a slash."""
    analysis, draw = wanted.analysis, wanted.point.call
    engines = (text for path, text in analysis.texts.items() if posixpath.basename(path) == "engine.rb")
    is_engine = "Engine" in analysis.source(draw).partition(".")[0]
    return is_engine and any(b"isolate_namespace" in text.data for text in engines)


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name).lower()
