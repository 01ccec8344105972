"""What Python's own conversions tell: of the input that they are given, and of their result."""

from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Encoded, Shaped, unknown
from unwind_analysis.evaluate.values import NONE, Arguments, Library, Obj, Unknown, Value, innermost_function
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.python.annotations import SCALARS

_CONVERSIONS: dict[str, Schema] = {
    **{name: SCALARS[name] for name in ("int", "float", "str", "bool", "uuid.UUID")},
    **{
        f"datetime.{name}.fromisoformat": SCALARS[f"datetime.{name}"] for name in ("datetime", "date", "time")
    },
    "decimal.Decimal": schemas.NUMBER,
}
_RESULTS: dict[str, Schema] = {
    **{name: SCALARS[name] for name in ("int", "float", "bool")},
    "len": schemas.INTEGER,
}
_TYPE_HINTS = "typing.get_type_hints"
_JSON_MODULES = ("json.", "ujson.", "orjson.", "simplejson.")


class Conversions(Model):
    name = "python-conversions"
    title = "Python's conversions"
    covers = (
        "`int`, `float`, `str`, `bool`, `UUID`, `Decimal`, `fromisoformat`, `json.loads` and `json.dumps`"
    )
    omits = "The shape of JSON within one field"
    packages = (*_CONVERSIONS, *_RESULTS, *_JSON_MODULES, _TYPE_HINTS)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        given, path = arguments.get(0), callee.path if isinstance(callee, Library) else ""
        if path == _TYPE_HINTS:
            return self._type_hints(given)
        if given is None or self.vm.exchange is None:
            return None
        if path.startswith(_JSON_MODULES):
            return _through_json(path.partition(".")[2], given)
        if isinstance(given, Input) and path in _CONVERSIONS:
            return given.converted(_CONVERSIONS[path])
        # What a credential or a flag converts to must stay as doubtful as it was.
        is_plain = isinstance(given, Unknown | Library) and (path != "bool" or isinstance(given, Shaped))
        return Shaped(_RESULTS[path]) if is_plain and path in _RESULTS else None

    def _type_hints(self, given: Value | None) -> Value | None:
        """Code asks for a function's hints to learn what it returns."""
        vm, function = self.vm, innermost_function(given or NONE)
        body = vm.enter(function.node.at.path, function.node.body) if function else None
        if function is None or body is None:
            return None
        returned = vm.eval(body.full_type, function.scope) if body.full_type else NONE
        return Obj(is_map=True, is_open=True, slots={"return": returned})


def _through_json(function: str, given: Value) -> Value | None:
    if function == "dumps":
        return Encoded(given)
    if function not in ("loads", "load"):
        return None
    if isinstance(given, Input):
        if not given.path:
            return given
        given.converted(schemas.STRING)
        return unknown()
    return given.content if isinstance(given, Encoded) else None
