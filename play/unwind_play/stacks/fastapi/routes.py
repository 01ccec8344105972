"""Declare a route: its decorator and its handler's parameters."""

import re
from urllib.parse import quote

from unwind_model.spec import ParameterLocation
from unwind_play.design.nodes import Body, Check, Property, Route, Shape
from unwind_play.design.routes import PARAMETER
from unwind_play.stacks.fastapi.annotations import Annotations, admits_null, constraints_of
from unwind_play.stacks.fastapi.source import Source, call, literal

_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE")
_SCALARS = ("integer", "number", "boolean")
_CLASSES = {"text/html": "HTMLResponse", "text/plain": "PlainTextResponse"}


class Routes:
    def __init__(self, source: Source, annotations: Annotations) -> None:
        self._source = source
        self._annotations = annotations

    def decorator(self, route: Route) -> str:
        main, is_usual = route.responses[route.status], route.method in _VERBS
        others = [f"{status}: {self._documented(one)}" for status, one in route.responses.items()]
        others = others if main and main.encoding != "json" else others[1:]
        others += (f"{status}: FAILURE" for status in route.failures)
        checks = [call("Depends", self._guard(one)) for one in route.checks]
        return "@" + call(
            f"router.{route.method.lower() if is_usual else 'api_route'}",
            literal(self._path(route)),
            methods=None
            if is_usual
            else "EVERY_METHOD"
            if route.method == "ANY"
            else literal([route.method]),
            status_code=str(route.status) if route.status != 200 else None,
            response_model=self._model(main) if main and main.encoding == "json" else "None",
            response_class=_response_class(main),
            responses="{" + ", ".join(others) + "}" if others else None,
            dependencies=f"[{', '.join(checks)}]" if checks else None,
        )

    def signature(self, route: Route) -> str:
        given = ["request: Request", "response: Response", "db: Db"]
        given += ["caller: CurrentCaller"] if route.checks else []
        declared = [
            self._parameter(route, location, one) for location, own in route.parameters.items() for one in own
        ]
        declared += [self._body(route.body)] if route.body else []
        required = [text for text, default in declared if default is None]
        optional = [f"{text} = {default}" for text, default in declared if default is not None]
        return f"def {call(self._source.variable(route.name), *given, *required, *optional)} -> Any:"

    def sample_request(self, route: Route) -> str:
        """Return a method and a path that reach the route."""
        method = "GET" if route.method == "ANY" else route.method
        path = quote(PARAMETER.sub("1", self._path(route)))
        return f"{literal(method)}, {literal(path)}"

    def _path(self, route: Route) -> str:
        """Starlette takes a parameter's name once, and only if it is an identifier."""
        names = {str(one.key): self._key_in_path(route, one) for one in route.parameters["path"]}
        path = PARAMETER.sub(lambda found: f"{{{names.pop(found[1], f'again_{found.start()}')}}}", route.path)
        path = re.sub(r"\{wildcard}$", "{wildcard:path}", path)
        return path if path.startswith("/") else f"/{path}"

    def _key_in_path(self, route: Route, one: Property) -> str:
        """A name that is another argument's would make that one a parameter of the path."""
        name = self._source.variable(one.name)
        others = {self._source.variable(other.name) for own in route.parameters.values() for other in own}
        others |= {"request", "response", "db", "caller", "body"}
        return one.key if re.fullmatch(r"[A-Za-z_]\w*", one.key, re.ASCII) and one.key not in others else name

    def _parameter(self, route: Route, location: ParameterLocation, one: Property) -> tuple[str, str | None]:
        name, shape = self._source.variable(one.name), one.shape
        key = self._key_in_path(route, one) if location == "path" else one.key
        is_renamed = key != name or (location == "header" and "_" in name)
        options = {"alias": literal(key)} if is_renamed else {}
        default = None if one.is_required else literal(one.default)
        if not _is_native(location, shape):
            parser = call("convert.from_json", self._annotations.type_of(shape))
            return f"{name}: Annotated[Any, {call(location.capitalize(), **options)}, {parser}]", default
        constraints = constraints_of(shape)
        is_compiled = constraints.get("pattern", "").startswith("re.")
        spelled = self._annotations.type_of(shape, is_bounded=is_compiled)
        spelled += "" if one.is_required or one.has_default else " | None"
        marker = call(location.capitalize(), **options, **({} if is_compiled else constraints))
        is_implied = marker in ("Path()", "Query()") and shape.kind != "array"
        return f"{name}: {spelled if is_implied else f'Annotated[{spelled}, {marker}]'}", default

    def _body(self, body: Body) -> tuple[str, str | None]:
        media = None if body.media_type == "application/json" else literal(body.media_type)
        if body.encoding in ("form", "multipart"):
            marker = call("Form", media_type=media if body.encoding == "multipart" else None)
            whole = (
                self._annotations.type_of(Shape("model", model=body.shape.model))
                if body.shape.model
                else "AnyForm"
            )
            return f"body: Annotated[{whole}, {marker}]", None
        # FastAPI hands on the bytes of what is neither JSON nor a form.
        shape = body.shape
        if body.encoding == "other" and shape.kind != "string":
            shape = Shape("any")
        spelled = self._annotations.type_of(shape)
        spelled += "" if body.is_required or admits_null(shape) else " | None"
        if media or shape.model is None:
            spelled = f"Annotated[{spelled}, {call('Body', media_type=media)}]"
        return f"body: {spelled}", None if body.is_required else "None"

    def _model(self, body: Body) -> str:
        return "NoneType" if body.shape.kind == "null" else self._annotations.type_of(body.shape)

    def _documented(self, body: Body | None) -> str:
        if body is None:
            return "{}"
        if body.encoding == "json":
            return f'{{"model": {self._model(body)}}}'
        return literal({"content": {body.media_type: {}}})

    def _guard(self, check: Check) -> str:
        return call(
            f"guards.{self._source.guard_name(check.guard.name)}",
            roles=literal(check.roles) if check.roles else None,
            scopes=literal(check.scopes) if check.scopes else None,
        )


def _is_native(location: ParameterLocation, shape: Shape) -> bool:
    """Whether FastAPI reads it from text. Only a query or a header repeats a name."""
    item = shape.of[0] if shape.kind == "array" and location in ("query", "header") else shape
    options = item.of if item.kind == "union" else (item,)
    return all(one.kind in ("string", "any") or (one.kind in _SCALARS and not one.values) for one in options)


def _response_class(body: Body | None) -> str | None:
    if body and body.encoding == "json":
        return None
    return _CLASSES.get(body.media_type, "Response") if body else "Response"
