"""The operations of the OpenAPI documents that workflows refer to. No document is fetched."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from unwind_analysis.evidence.traffic.exchanges import dictionaries, dictionary
from unwind_model.scenarios import Http
from unwind_play.scenarios.arazzo.document import Json, Step, UntranslatableError, keys_in
from unwind_play.scenarios.places import found_at
from unwind_play.scenarios.variables import PLACEHOLDER

PARAMETER = re.compile(r"\{([^{}]*)\}")
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_QUALIFIED = re.compile(r"\$sourceDescriptions\.([^.]+)\.(.+)")
_LOCATED = re.compile(r"\{?\$sourceDescriptions\.([^.}#]+)[^#]*#(.*)")


class Operation(NamedTuple):
    """`base` is the path of the document's server."""

    method: str
    path: str
    base: str = ""
    id: str | None = None
    media_type: str | None = None


def operations_of(document: Json, is_served: Callable[[Http], Any]) -> list[Operation]:
    """A server's path counts, unless the project serves the operations only without it."""
    found = [
        Operation(method.upper(), path, "", own.get("operationId"), _media_type(document, own))
        for path, item in dictionary(document.get("paths")).items()
        for method, own in _followed(document, item).items()
        if method in _METHODS and isinstance(own, dict) and re.match("/(?!/)", path)
    ]
    server = next(iter(dictionaries(document.get("servers"))), {"url": document.get("basePath", "")})
    defaults = dictionary(server.get("variables"))
    url = PARAMETER.sub(
        lambda one: str(dictionary(defaults.get(one[1])).get("default")), str(server.get("url"))
    )
    base = "".join(f"/{one}" for one in re.sub(r"^[^/]*(//[^/]*)?", "", url).split("/") if one)

    def served(start: str) -> int:
        return sum(bool(is_served(Http(method=one.method, path=start + one.path))) for one in found)

    return [one._replace(base=base) for one in found] if base and served(base) >= served("") else found


def operation_for(request: Http, operations: list[Operation]) -> tuple[Operation, dict[str, str]]:
    """Also return the path's parameters, as the scenario spells them."""
    path = request.path.partition("?")[0]
    for one in sorted(operations, key=lambda one: one.path.count("{")):
        parts = PARAMETER.split((one.base + one.path).rstrip("/"))
        pattern = "".join("([^/]+)" if at % 2 else re.escape(part) for at, part in enumerate(parts))
        if one.method == request.method and (found := re.fullmatch(f"{pattern}/?", path)):
            return one, dict(zip(parts[1::2], map(unquote, found.groups()), strict=True))
    raise UntranslatableError(f"no operation is {request.method} {PLACEHOLDER.sub('*', path)}")


@dataclass
class Sources:
    """`read` has the operations by source. Those of the `project` stand in for one that could not be read."""

    read: dict[str, list[Operation]]
    project: list[Operation]

    def operation(self, step: Step) -> Operation:
        if step.operation_path:
            return self._at(step.operation_path)
        if not step.operation_id:
            raise UntranslatableError("it names no operation and no workflow")
        found = _QUALIFIED.fullmatch(step.operation_id)
        sources, name = ([found[1]], found[2]) if found else (list(self.read), step.operation_id)
        near = [one for source in sources for one in self.read.get(source) or self.project if one.id == name]
        if not near:
            raise UntranslatableError(f"no source has the operation {name}")
        return near[0]

    def _at(self, written: str) -> Operation:
        found = _LOCATED.fullmatch(written)
        match keys_in(unquote(found[2])) if found else []:
            case ["paths", path, *rest] if found and re.match("/(?!/)", path):
                near = [one for one in self.read.get(found[1], []) if one.path == path]
                near = [one for one in near if rest in ([], [one.method.lower()])]
                if len(near) == 1:
                    return near[0]
                if len(rest) == 1 and rest[0] in _METHODS:
                    return Operation(rest[0].upper(), path)
        raise UntranslatableError(f"{written} leads to no operation")


def _followed(document: Json, part: Any) -> Json:
    target = dictionary(part).get("$ref")
    is_local = isinstance(target, str) and target.startswith("#")
    return dictionary(next(found_at(document, tuple(keys_in(str(target)))), None) if is_local else part)


def _media_type(document: Json, operation: Json) -> str | None:
    kinds = list(dictionary(_followed(document, operation.get("requestBody")).get("content")))
    return next((one for one in kinds if "json" in one), next(iter(kinds), None))
