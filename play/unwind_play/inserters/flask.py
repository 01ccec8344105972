"""A Flask or Quart view under a decorator, or a `Resource` for Flask-RESTful and Flask-RESTX.

The most specific rule wins wherever it stands, so a new one goes after the route whose path is most like it.
"""

import re
from collections.abc import Iterator

from unwind_analysis.routing import templates
from unwind_analysis.text import Edit
from unwind_play.inserters.spots import Spot, Wanted, insert_at, shared_segments, statement_around
from unwind_play.inserters.stub import Stub, python_function, quoted

_REGISTRATIONS = "route|get|post|put|patch|delete|add_url_rule|add_resource|resource"
_CALL_ON_ROUTER = re.compile(rf"([\w.]+)\.(?:{_REGISTRATIONS})\(")
_ASSIGNED_ROUTER = re.compile(r"([\w.]+)\s*(?::[^=]+)?=\s*[\w.]+(?<!Middleware)\(")
_RESOURCE_IMPORT = re.compile(rb"^from [\w.]+ import (?:\([^)]*|.*)\bResource\b(?! as)", re.MULTILINE)


def insert(wanted: Wanted) -> list[Edit]:
    spot = next(_spots(wanted), None)
    if spot is None:
        return []
    stub, framework = wanted.stub(spot.statement.path, spot.receiver), wanted.point.framework
    rule = quoted(re.sub(r"\{([^{}]*)\}", r"<\1>", stub.own_path) or ("" if stub.base else "/"))
    # A view is given the parameters of its prefixes too.
    parameters = templates.parameter_names(stub.base + stub.own_path)
    if framework.startswith("flask-"):
        return [insert_at(stub.text, spot, _resource(stub, framework.replace("-", "_"), rule, parameters))]
    header, *body = python_function(stub, ", ".join(parameters))
    header = header if framework == "quart" else header.removeprefix("async ")
    decorator = f'@{stub.receiver}.route({rule}, methods=["{stub.method}"])'
    return [insert_at(stub.text, spot, [stub.id_comment("#"), decorator, header, *body])]


def _resource(stub: Stub, package: str, rule: str, parameters: list[str]) -> list[str]:
    name = "".join(word.title() for word in stub.words)
    _, *body = python_function(stub, "")
    method = [stub.id_comment("#"), f"def {stub.method.lower()}({', '.join(['self', *parameters])}):", *body]
    lines = [f"class {name}(Resource):", *(stub.indent_step + line for line in method)]
    imports = [] if _RESOURCE_IMPORT.search(stub.text.data) else [f"from {package} import Resource", ""]
    if package == "flask_restx":
        return [*imports, f"@{stub.receiver}.route({rule})", *lines]
    return [*imports, *lines, "", f"{stub.receiver}.add_resource({name}, {rule})"]


def _spots(wanted: Wanted) -> Iterator[Spot]:
    analysis, point = wanted.analysis, wanted.point
    router = (point.service, point.framework, point.base)
    siblings = [r for r in analysis.routing.routes if (r.service, r.framework, r.base) == router]
    siblings.sort(
        key=lambda r: (-len(r.conditions), shared_segments(r.template, wanted.path), r.registration.call)
    )
    for route in reversed(siblings):
        call = route.registration.call
        # A call that gives many computed paths is in a loop or a helper.
        paths = {one.template for one in siblings if one.registration.call == call}
        on_router = _CALL_ON_ROUTER.match(analysis.source(call))
        if on_router and (len(paths) == 1 or route.resolution == "static"):
            yield Spot(statement_around(analysis, call), on_router[1])
    statement = statement_around(analysis, point.call)
    if assigned := _ASSIGNED_ROUTER.match(analysis.source(statement)):
        yield Spot(statement, assigned[1])
