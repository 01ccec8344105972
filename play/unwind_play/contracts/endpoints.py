"""Give each written operation an endpoint. What the user has chosen wins over every convention."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from unwind_analysis.contracts.nodes import Operation
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.saved.completing import complete_member
from unwind_model.ids import operation_id
from unwind_model.spec import Endpoint, Spec
from unwind_play.contracts.addresses import address_fields, is_plain, method_of, parameter_of, paths_of
from unwind_play.contracts.payloads import Payloads, member_of
from unwind_play.contracts.refusals import CONFLICT, MISSING, refusals_of
from unwind_play.contracts.storage import for_storage
from unwind_play.design.names import name_of
from unwind_play.design.routes import PARAMETER
from unwind_play.design.selecting import CONTRACT_KEY, DesignError, endpoints_of

_WITHOUT_REQUEST = ("GET", "HEAD", "DELETE")
_WITHOUT_RESPONSE = (204, 205, 304)
_CHOICES = ("method", "path", "auth", "service", "priority")
_NO_KIT_STATUS = 0


def with_endpoints(spec: Spec) -> Spec:
    """Each endpoint of a contract has its operation's id under `CONTRACT_KEY`. It raises DesignError.

    The Spec's own endpoints and operations keep their places in their lists.
    """
    contracts = read_contracts(spec)
    wanted = _told_apart([one for one in contracts.operations if _is_served(one, contracts.operations)])
    placer = _Placer(spec, wanted, Payloads(contracts.entities, spec.schemas))
    operations = list(spec.operations)
    for one in sorted(wanted, key=_rank):
        ids = placer.place(one)
        if not one.is_implied:
            operations[int(one.pointer[1])] = {**one.data, "id": one.id, "endpoints": ids}
    parts = {"endpoints": placer.endpoints, "operations": operations, "schemas": placer.payloads.schemas}
    stored = {one.pointer[1]: for_storage(one, contracts.entities) for one in contracts.entities.values()}
    entities = [stored.get(place, one) if wanted else one for place, one in enumerate(spec.entities)]
    return spec.model_copy(update=parts | {"entities": entities})


def row_parameters(operation: Operation, path: str) -> dict[str, str]:
    """Return the parameter for each field that names the row. A path may call a lone one anything."""
    fields, keys = address_fields(operation), PARAMETER.findall(path)
    found = {one: key for one in fields for key in keys if is_alike(one, key)}
    spare = [key for key in keys if not any(is_alike(key, one) for one in operation.inputs)]
    return {fields[0]: spare[-1]} if len(fields) == 1 and spare and not found else found


def is_alike(name: str, key: str) -> bool:
    return key in (name, parameter_of(name)) or (name.isascii() and name_of(name, "a") == name_of(key, "b"))


def _is_served(operation: Operation, every: list[Operation]) -> bool:
    """A function that a scan has found is not opened to callers because someone gave it a rule."""
    if operation.is_scanned:
        return False
    if operation.is_implied:
        lifecycles = operation.entity.declared.lifecycles if operation.entity else []
        is_named = any(own.action == operation.name for one in lifecycles for own in one.transitions)
        siblings = (one for one in every if one.entity is operation.entity and not one.is_implied)
        return is_named and any(_is_served(one, every) for one in siblings)
    data = operation.data
    is_inner = data.get("endpoints") == [] or (data.get("function") and not data.get("endpoints"))
    return not is_inner or bool(data.get("path"))


def _told_apart(operations: list[Operation]) -> list[Operation]:
    """Two entities may each have a `create`."""
    uses = Counter(one.id for one in operations)
    return [
        replace(one, id=operation_id("", f"{one.entity.name}.{one.name}"))
        if uses[one.id] > 1 and one.entity and not one.is_implied and not one.data.get("id")
        else one
        for one in operations
    ]


def _rank(operation: Operation) -> tuple[bool, ...]:
    is_chosen = bool(operation.data.get("endpoints") or operation.data.get("path"))
    return not is_chosen, operation.is_implied, not is_plain(operation)


def _address(endpoint: Endpoint) -> tuple[str, str]:
    return endpoint.method, PARAMETER.sub("{}", endpoint.path).rstrip("/")


class _Placer:
    def __init__(self, spec: Spec, operations: list[Operation], payloads: Payloads) -> None:
        self.endpoints = list(spec.endpoints)
        self.payloads = payloads
        self._operations = operations
        self._owners: dict[tuple[str, str], Operation] = {}

    def place(self, operation: Operation) -> list[str]:
        """Return the ids of its endpoints."""
        found = list(self._named(operation)) or [self._addressed(operation)]
        for one in found:
            if (owner := self._owners.setdefault(_address(one), operation)) is not operation:
                raise DesignError(
                    f"the operations {owner.name} and {operation.name} are both at {one.method} {one.path}, "
                    "so give one another `path`"
                )
            if operation.is_implied and (one.handler or (one.handling and one.handling.steps)):
                continue
            if one not in self.endpoints:
                self.endpoints.append(one)
            self.endpoints[self.endpoints.index(one)] = self._completed(one, operation)
        return [one.id for one in found]

    def _named(self, operation: Operation) -> Iterator[Endpoint]:
        written = operation.data.get("endpoints")
        for word in [written] if isinstance(written, str) else endpoints_of(operation.data):
            own = (
                one
                for one in self.endpoints
                if word in (one.id, f"{one.method} {one.path}", *(one.aliases or ()))
            )
            if (endpoint := next(own, None)) is None:
                raise DesignError(f"the operation {operation.name} names {word!r}, which is no endpoint")
            yield endpoint

    def _addressed(self, operation: Operation) -> Endpoint:
        chosen = {key: operation.data[key] for key in _CHOICES if operation.data.get(key) is not None}
        paths = [chosen["path"]] if "path" in chosen else paths_of(operation, self._operations)
        made = (_endpoint({"method": method_of(operation), "path": one} | chosen, operation) for one in paths)
        free = next(one for one in made if "path" in chosen or _address(one) not in self._owners)
        return next((one for one in self.endpoints if _address(one) == _address(free)), free)

    def _completed(self, endpoint: Endpoint, operation: Operation) -> Endpoint:
        data = endpoint.model_dump(mode="json", by_alias=True, exclude_unset=True)
        data = {key: operation.data[key] for key in ("auth",) if key in operation.data} | data
        used = {name for one in operation.expressions for name in one.entities()}
        entities = [self.payloads.id_of(one) for one in sorted(used)]
        data |= self._inputs(endpoint, operation, data.get("parameters", []))
        data["responses"] = dict(sorted((self._responses(endpoint, operation) | endpoint.responses).items()))
        data["entities"] = list(dict.fromkeys([*endpoint.entities, *entities]))
        return _endpoint(data | {CONTRACT_KEY: operation.id}, operation)

    def _inputs(self, endpoint: Endpoint, operation: Operation, stated: list[Any]) -> dict[str, Any]:
        """An input goes where the endpoint has its name, or else into the body or the query."""
        keys, known = PARAMETER.findall(endpoint.path), [one.name for one in endpoint.parameters]
        in_path = {key: one for key in keys for one in operation.inputs.values() if is_alike(one.name, key)}
        if entity := operation.entity:
            addressed = row_parameters(operation, endpoint.path).items()
            in_path |= {key: member_of(entity, field) for field, key in addressed}
        added = [
            self.payloads.parameter(one, key, "path") for key, one in in_path.items() if key not in known
        ]
        left = [
            one
            for one in operation.inputs.values()
            if not any(is_alike(one.name, k) for k in (*keys, *known))
        ]
        found: dict[str, Any] = {}
        if left and endpoint.request is None and endpoint.method in _WITHOUT_REQUEST:
            added += (self.payloads.parameter(one, one.name, "query") for one in left)
        elif left and endpoint.request is None:
            found["request"] = self.payloads.request(left)
        return found | {"parameters": [*stated, *added]}

    def _responses(self, endpoint: Endpoint, operation: Operation) -> dict[str, Any]:
        """The kit adds its own status for a request that is not valid."""
        failures = {one.status for one in refusals_of(operation, _NO_KIT_STATUS)} - {_NO_KIT_STATUS}
        failures |= {MISSING} if address_fields(operation) else set()
        failures |= {CONFLICT} if operation.changed_entities or _may_fail(operation) else set()
        responses: dict[str, Any] = {str(one): {} for one in failures}
        if any(one.startswith(("2", "3")) for one in endpoint.responses):
            return responses
        schema, status = self.payloads.response(operation), operation.data.get("status")
        if status is None:
            status = 201 if operation.action == "create" else 200 if schema else 204
        elif not (str(status).isdecimal() and 200 <= int(status) < 400):
            raise DesignError(f"the status of the operation {operation.name} should be from 200 to 399")
        return responses | {str(status): schema if schema and int(status) not in _WITHOUT_RESPONSE else {}}


def _may_fail(operation: Operation) -> bool:
    return any(one.is_written for one in operation.ensures) or operation.where is not None


def _endpoint(data: dict[str, Any], operation: Operation) -> Endpoint:
    try:
        return Endpoint.model_validate(complete_member("endpoints", data))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Input ")
        raise DesignError(f"the {fault['loc'][0]} of the operation {operation.name} {cause}") from error
