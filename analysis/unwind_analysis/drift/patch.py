"""The fixes for an endpoint that only one side has: add its operation, or remove it."""

from collections.abc import Callable

from unwind_analysis.drift import access, describing
from unwind_analysis.drift.compare import Missing, Undocumented
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.documents import METHODS
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.references import EXTRA_METHODS
from unwind_analysis.drift.writing import Json, Writer, Writing, mapping_at
from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.shapes.contract import Contract

_OPERATION_KEYS = (*METHODS, "query", "additionalOperations", EXTRA_METHODS)


def add_operation(
    finding: Undocumented, contract_of: Callable[[Route], Contract], writing: Writing
) -> Fix | None:
    """There is no fix if the path's item is also another path's."""
    route, document = finding.route, finding.pairing.document
    path = finding.pairing.listed_path(route)
    path = next((known for known in document.items if templates.shape(known) == templates.shape(path)), path)
    item = document.items.get(path)
    if item and (item.node is None or item.node.is_shared):
        return None
    # A path that is listed with nothing under it gets its item in the list of paths.
    home = item if item and item.node and item.node.entries is not None else document.paths
    tree = home.tree if home else writing.root.tree

    def apply(drafts: Drafts) -> None:
        data = drafts.data(tree, home.node) if home and home.node else None
        if not isinstance(data, dict):
            data = mapping_at(drafts.data(writing.root.tree, writing.root.node), "paths")
        operations = data if item and home is item else mapping_at(data, path)
        written = _operation(
            Writer(writing, drafts, tree.path), writing.root, contract_of(route), path, operations
        )
        operations.setdefault(route.method.lower(), written)

    return Fix(f"Add {route.title} to {tree.path}", apply)


def remove_operation(finding: Missing) -> Fix | None:
    """A path goes with its last operation."""
    operation, paths = finding.operation, finding.pairing.document.paths
    item, method = operation.item, operation.method.lower()
    if item.node.is_shared or method not in (item.node.entries or {}):
        return None

    def apply(drafts: Drafts) -> None:
        data = drafts.data(item.tree, item.node)
        if paths and paths.node and not any(key in data for key in _OPERATION_KEYS if key != method):
            listed = drafts.data(paths.tree, paths.node)
            for name, (key, _) in paths.node.pairs().items():
                if paths.tree.offset(key.start) == operation.path_span.start:
                    listed.pop(name, None)
        else:
            data.pop(method, None)

    return Fix(f"Remove {operation.method} {finding.path} from {item.tree.path}", apply)


def _operation(writer: Writer, root: Written, contract: Contract, path: str, item: Json) -> Json:
    shared = [one for one in item.get("parameters") or () if isinstance(one, dict)]
    declared = [one.get("name") for one in shared]
    own = [one for one in contract.parameters if one.location == "path"]
    names = templates.parameter_names(path)
    # The document may call them otherwise, and one behind a `$ref` is taken to be the path's.
    in_path = [
        one._replace(name=name) for one, name in zip(own[len(own) - len(names) :], names, strict=False)
    ]
    others = [one for one in contract.parameters if one.location != "path"]
    responses = {one.status: describing.response_entry(writer, one) for one in contract.responses}
    operation: Json = {"responses": responses or {"default": {"description": "Not described yet"}}}
    for one in ([] if None in declared else in_path) + others:
        if one.name not in declared and describing.can_describe(writer.dialect, one):
            describing.add_parameter(operation, describing.parameter_entry(writer, one))
    if contract.body:
        describing.add_body(operation, writer, contract.body)
    wanted = access.requirements(root, contract)
    if wanted is not None and not access.is_inherited(root, wanted):
        operation["security"] = wanted
    return operation
