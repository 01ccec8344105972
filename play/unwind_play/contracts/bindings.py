"""Say of each route which operation it serves, and where that one's parts are on the wire."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from unwind_analysis.contracts.expressions import RESULT
from unwind_analysis.contracts.nodes import Contracts, Operation
from unwind_analysis.contracts.reading import read_contracts
from unwind_play.contracts.endpoints import is_alike, row_parameters
from unwind_play.contracts.payloads import COUNT
from unwind_play.contracts.refusals import INVALID, Refusal, refusals_of
from unwind_play.design.nodes import Design, Property, Route, Shape
from unwind_play.design.selecting import contract_of
from unwind_play.programs import Input

# The keys that lead to a value in the response. With none, it is the whole response.
Place = tuple[str, ...]


@dataclass(frozen=True)
class Binding:
    """A route, and the contract that it serves. It succeeds with `route.status`.

    `row` is the parameter that has the field `operation.by` of its row. `inputs` and `outputs` go by their
    names in the contract, and lack those that a written endpoint has no place for. A row is sent as its key,
    but a list's `result` has whole rows. `fields` has the key of each field, in each of those or else in the
    response itself, where that shows the row. `count` is where a batch says how many rows it had.

    A request is refused by the first of these that it fails: the route's schemas, with the kit's validation
    status; 404 without its row; each of the `refusals` in turn; 409 if the database or the `ensures` refuse.
    """

    route: Route
    operation: Operation
    contracts: Contracts
    row: Input | None
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Place]
    fields: Mapping[str, str]
    count: Place | None
    refusals: tuple[Refusal, ...]


_latest: list[tuple[Design, Contracts]] = []


def bindings_of(design: Design, validation_status: int | None = None) -> list[Binding]:
    """Return those of the routes that serve a contract. `validation_status` is the kit's."""
    return [one for route in design.routes if (one := binding_of(route, design, validation_status))]


def binding_of(route: Route, design: Design, validation_status: int | None = None) -> Binding | None:
    if (identity := contract_of(route.endpoint)) is None:
        return None
    contracts = contracts_of(design)
    if (operation := next((one for one in contracts.operations if one.id == identity), None)) is None:
        return None
    sent = list(_sent(route, design))
    key = row_parameters(operation, route.path).get(operation.by or "")
    row = next((one for one in sent if (one.location, one.property.key) == ("path", key)), None)
    inputs = {name: one for name in operation.inputs if (one := _input(name, sent, row))}
    answer = body.shape if (body := route.responses[route.status]) else None
    shown = properties_of(answer, design)
    outputs: dict[str, Place] = {name: (own,) for name in operation.outputs if (own := _key(name, shown))}
    rest = [one for one in shown if (one.key,) not in outputs.values()]
    count = _key(COUNT, rest) if operation.action == "batch" else None
    if operation.action == "list" and answer:
        parts: dict[Place, Shape] = {(): answer, **{(one.key,): one.shape for one in shown}}
        place = next((at for at, one in parts.items() if one.kind == "array" and one.of[0].model), None)
        outputs |= {} if place is None else {RESULT: place}
        rest = [] if place is None else properties_of(parts[place].of[0], design)
    entity = operation.entity if operation.has_row or operation.action == "list" else None
    names = [*filter(str.isidentifier, [entity.key]), *entity.fields] if entity else []
    fields = {name: own for name in names if (own := _key(name, rest))}
    refusals = refusals_of(operation, validation_status or INVALID)
    return Binding(
        route, operation, contracts, row, inputs, outputs, fields, (count,) if count else None, refusals
    )


def contracts_of(design: Design) -> Contracts:
    """They are read from what is to be built, so their pointers are not those of the Spec's file."""
    found = next((contracts for own, contracts in _latest if own is design), None)
    if found is None:
        found = read_contracts(design.spec)
        _latest[:] = [(design, found)]
    return found


def properties_of(shape: Shape | None, design: Design) -> list[Property]:
    return [own for one in design.models if shape and one.name == shape.model for own in one.properties]


def _sent(route: Route, design: Design) -> Iterator[Input]:
    yield from (Input(location, one) for location, own in route.parameters.items() for one in own)
    yield from (Input("body", one) for one in properties_of(route.body.shape if route.body else None, design))


def _input(name: str, sent: list[Input], row: Input | None) -> Input | None:
    others = [one for one in sent if one is not row]
    key = _key(name, [one.property for one in others])
    return next((one for one in others if one.property.key == key), None)


def _key(name: str, properties: list[Property]) -> str | None:
    keys = [str(one.key) for one in properties]
    return name if name in keys else next((one for one in keys if is_alike(name, one)), None)
