"""Say in a hand-written document what it leaves unsaid and the code knows. None of this is drift."""

from collections import defaultdict
from collections.abc import Iterator

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift import describing
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.documents import Operation
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.operations import promise_of
from unwind_analysis.drift.pairing import Pairing
from unwind_analysis.drift.promises import Promise
from unwind_analysis.drift.writing import Json, Writer, Writing, mapping_at
from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.shapes.contract import UNKNOWN_STATUS, Contract


def fillings(catalog: Catalog, pairing: Pairing) -> list[Fix]:
    writing = catalog.writing(pairing.document)
    return [
        _filling(
            writing, operation, promise_of(pairing.document, writing.root, operation), catalog.contract(route)
        )
        for operation, route in described_routes(catalog, pairing)
        if route.method == operation.method and not operation.written.node.is_shared
    ]


def described_routes(catalog: Catalog, pairing: Pairing) -> Iterator[tuple[Operation, Route]]:
    """Return the operations that stand for the routes of one path, each with its first route."""
    served: defaultdict[int, list[Route]] = defaultdict(list)
    for route, operation in catalog.analysis.drift.matches:
        served[id(operation)].append(route)
    for operation in pairing.document.operations:
        routes = served[id(operation)]
        is_writable = operation.written.node.entries is not None and not operation.is_ignored
        if is_writable and len({templates.shape(route.template) for route in routes}) == 1:
            yield operation, min(routes, key=lambda route: bool(route.conditions))


def _filling(writing: Writing, operation: Operation, promise: Promise, contract: Contract) -> Fix:
    def apply(drafts: Drafts) -> None:
        written = operation.written
        data, writer = drafts.data(written.tree, written.node), Writer(writing, drafts, written.tree.path)
        own = [one for one in contract.parameters if one.location == "path"]
        names = templates.parameter_names(operation.path)
        for name, promised, one in zip(names, promise.path_parameters, own, strict=False):
            if promised is None and len(own) == len(names) and not promise.partial:
                describing.add_parameter(data, describing.parameter_entry(writer, one._replace(name=name)))
        for response in contract.responses:
            if not promise.responses and response.status != UNKNOWN_STATUS:
                mapping_at(data, "responses")[response.status] = describing.response_entry(writer, response)
            elif response.status in promise.responses and response.status.startswith("2"):
                entry = data["responses"][response.status]
                if _says_nothing(entry) and not promise.responses[response.status].whole.node.is_shared:
                    entry.update(describing.response_entry(writer, response) | entry)

    return Fix(f"Describe {operation.method} {operation.path}", apply)


def _says_nothing(response: Json | None) -> bool:
    return isinstance(response, dict) and response.keys().isdisjoint(("$ref", "content", "schema"))
