"""A FastAPI or Starlette handler: under a decorator, in a list of routes, or with `add_route`."""

from unwind_analysis.routing import templates
from unwind_analysis.text import Edit
from unwind_play.inserters.spots import Wanted, find_spot, insert_at, insert_before_item
from unwind_play.inserters.stub import Stub, python_function, quoted


def insert(wanted: Wanted) -> list[Edit]:
    spot = find_spot(wanted)
    if spot is None:
        return []
    stub = wanted.stub(spot.statement.path, spot.receiver)
    if wanted.point.framework != "starlette" and not spot.listed:
        return [insert_at(stub.text, spot, _fastapi_handler(stub))]
    lines, arguments = _starlette_handler(stub), _starlette_arguments(stub)
    if spot.listed is None:
        return [insert_at(stub.text, spot, [*lines, "", f"{stub.receiver}.add_route({arguments})"])]
    entry = insert_before_item(stub.text, spot.listed.path, spot.listed.start, f"Route({arguments})")
    return [insert_at(stub.text, spot, lines), entry]


def _fastapi_handler(stub: Stub) -> list[str]:
    path = stub.own_path
    parameters = ", ".join(f"{name}: str" for name in templates.parameter_names(path))
    decorator = f"@{stub.receiver}.{stub.method.lower()}({quoted(path)})"
    return [stub.id_comment("#"), decorator, *python_function(stub, parameters)]


def _starlette_handler(stub: Stub) -> list[str]:
    return [stub.id_comment("#"), *python_function(stub, "request")]


def _starlette_arguments(stub: Stub) -> str:
    """Return the arguments of the `Route` or the `add_route` that registers the handler."""
    return f'{quoted(stub.own_path or "/")}, {"_".join(stub.words)}, methods=["{stub.method}"]'
