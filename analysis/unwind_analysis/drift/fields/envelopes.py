"""Find a payload that one side wraps in an envelope. That is one difference, and not one for each field."""

import posixpath

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.fields.context import Context, Endpoint, Pair
from unwind_analysis.drift.fields.ledger import Mismatch, Place
from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.writing import Json, Writer
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.merging import within
from unwind_analysis.shapes.schemas import Schema

# Under these names, a field of any type is taken to hold the payload.
_USUAL_KEYS = ("data", "result", "payload")


def unwrapped(context: Context, endpoint: Endpoint, pair: Pair) -> Pair:
    """Return what is left to compare of a whole body or response."""
    if context.is_exact or not (pair.stated.properties and pair.actual.properties):
        return pair
    stated = {name: context.stated.shape(one) for name, one in _fields(pair.stated).items()}
    actual = {name: context.actual(one) for name, one in _fields(pair.actual).items()}
    key = _key_that_rails_adds(endpoint) if pair.use.is_request and not pair.use.is_text else None
    if key and key not in stated and key in actual and actual[key].properties:
        beside = [one for one in schemas.properties_of(pair.actual.schema).values() if one.name != key]
        flat = {"allOf": [actual[key].schema, schemas.object_of(beside, pair.evidence)]}
        return pair._replace(actual=context.actual(flat))
    if key := _key_of(actual, set(stated)):
        evidence = within(pair.evidence, actual[key].schema)
        fix = _wrapping(context, pair, key)
        _note(
            context, pair._replace(place=Place(evidence.at, key)), ("not wrapped", f"wrapped in {key}"), fix
        )
        return pair._replace(actual=actual[key])
    if key := _key_of(stated, set(actual)):
        # A link that was not understood may add the envelope.
        is_plausible = not endpoint.contract.is_followed
        _note(context, pair, (f"wrapped in {key}", "not wrapped"), None, is_plausible=is_plausible)
        return pair._replace(stated=stated[key])
    return pair


def _fields(shape: Shape) -> dict[str, Schema]:
    found = {name: holders[0]["properties"][name] for name, holders in (shape.properties or {}).items()}
    return {name: one if isinstance(one, dict) else {} for name, one in found.items()}


def _key_that_rails_adds(endpoint: Endpoint) -> str | None:
    """Rails copies a flat JSON body under the singular of its controller's name."""
    route = endpoint.route
    named = texts_of(route.linked.route.handler.value) if route.framework == "rails" else None
    return Inflections().singularize(posixpath.basename(named[0])) if named else None


def _key_of(envelope: dict[str, Shape], names: set[str]) -> str | None:
    """Return the field that holds what the other side has at its top."""
    for key, held in envelope.items():
        inner = set(held.properties or ())
        is_alike = 2 * len(names & inner) > len(names) or (not inner and _may_hold_anything(key, held))
        if is_alike and key not in names and names & envelope.keys() <= inner:
            return key
    return None


def _may_hold_anything(key: str, held: Shape) -> bool:
    return key in _USUAL_KEYS and held.types in (None, {"object"})


def _wrapping(context: Context, pair: Pair, key: str) -> Fix | None:
    """Only a reference can move, since other fixes may change a schema that is written in place."""

    def wrap(data: Json, writer: Writer) -> None:
        if "$ref" in data:
            fields = schemas.properties_of(pair.actual.schema).values()
            hollow = [one._replace(schema={}) if one.name == key else one for one in fields]
            held = {"$ref": data.pop("$ref")}
            data.update(writer.schema(schemas.object_of(hollow, pair.evidence)))
            data["properties"][key] = held

    is_movable = "$ref" in pair.stated.schema and key in schemas.properties_of(pair.actual.schema)
    return context.fix(f"Wrap {pair.subject} in {key}", pair.stated.schema, wrap) if is_movable else None


def _note(
    context: Context, pair: Pair, words: tuple[str, str], fix: Fix | None, *, is_plausible: bool = False
) -> None:
    context.ledger.note(
        Mismatch(
            code="type-mismatch",
            subject=pair.subject,
            message=f"{pair.subject} is {words[1]} in the code, but {words[0]} in {{document}}.",
            scope=pair.scope,
            in_code=pair.place,
            in_document=context.stated.token(pair.stated.schema, "$ref", "type"),
            confidence=pair.confidence,
            promised=words[0],
            actual=words[1],
            breaks=True,
            is_plausible=is_plausible,
            fix=fix,
        )
    )
