"""Keep a document that Unwind exported like a fresh export, around what people have added to it."""

from copy import deepcopy
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.checks.drift import undocumented_endpoint
from unwind_analysis.drift import access
from unwind_analysis.drift.compare import Undocumented
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.documents import METHODS, Document, Operation
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.pairing import Pairing
from unwind_analysis.drift.references import EXTRA_METHODS
from unwind_analysis.drift.statuses import NOT_KNOWN
from unwind_analysis.drift.writing import Json, mapping_at
from unwind_analysis.facts import Route
from unwind_analysis.merging.filling import described_routes
from unwind_analysis.merging.marks import is_disposable, mappings, member, refresh, used_schemas
from unwind_analysis.openapi import to_openapi
from unwind_analysis.openapi.extensions import AUTH, PROVENANCE
from unwind_analysis.routing import templates
from unwind_model.spec import Spec

_UNKNOWN_RESPONSE = {"description": NOT_KNOWN}


def is_exported(document: Document) -> bool:
    return document.dialect == "3.1" and any(one.written.get(PROVENANCE) for one in document.operations)


class Export:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._exports: dict[str, tuple[Json, dict[tuple[str, str], tuple[str, Json]]]] = {}

    def updates(self, catalog: Catalog, pairing: Pairing) -> list[Fix]:
        described = list(described_routes(catalog, pairing))
        services = {pairing.service.name, *(_service(one) for one, _ in described)}
        unlisted = [route for route in _unlisted(catalog, pairing) if route.service in services]
        used = dict.fromkeys(route.service for route in (*(route for _, route in described), *unlisted))
        return [
            *(self._refreshing(catalog, pairing, operation, route) for operation, route in described),
            *(self._adding(catalog, pairing, route) for route in unlisted),
            *(self._shelving(catalog, pairing, service) for service in used),
        ]

    def _fresh(self, route: Route) -> tuple[str, Json] | None:
        """Return the route's path and operation, as an export has them now."""
        return self._export(route.service)[1].get((route.method, templates.shape(route.path)))

    def _export(self, service: str) -> tuple[Json, dict[tuple[str, str], tuple[str, Json]]]:
        """Return a service's components, and its operations by their methods and shapes."""
        if service not in self._exports:
            whole = to_openapi(self._spec, service, service)
            self._exports[service] = (
                whole.get("components", {}),
                {
                    (method.upper(), templates.shape(path)): (path, operation)
                    for path, item in whole["paths"].items()
                    for method, operation in (item | item.get(EXTRA_METHODS, {})).items()
                },
            )
        return self._exports[service]

    def _refreshing(self, catalog: Catalog, pairing: Pairing, operation: Operation, route: Route) -> Fix:
        def apply(drafts: Drafts) -> None:
            data, fresh = drafts.data(operation.written.tree, operation.written.node), self._fresh(route)
            if fresh is None or PROVENANCE not in data or _service(operation) != route.service:
                return
            if data.get(AUTH) != fresh[1][AUTH] and "security" in fresh[1]:
                data["security"] = self._security(catalog, pairing, route, drafts)
            responses = mapping_at(data, "responses")
            if responses.get("default") == _UNKNOWN_RESPONSE and "default" not in fresh[1]["responses"]:
                del responses["default"]
            for status, response in fresh[1]["responses"].items():
                if status in responses and isinstance(own := responses[status], dict):
                    if "content" in response and own.keys().isdisjoint(("content", "$ref")):
                        own["content"] = deepcopy(response["content"])
                elif f"{status[0]}XX" not in responses and not (responses and response == _UNKNOWN_RESPONSE):
                    responses[status] = deepcopy(response)
            refresh(data, fresh[1])

        return Fix(f"Refresh {route.title}", apply)

    def _adding(self, catalog: Catalog, pairing: Pairing, route: Route) -> Fix:
        def apply(drafts: Drafts) -> None:
            fresh, paths = self._fresh(route), pairing.document.paths
            if fresh is None or paths is None or paths.node is None:
                return
            listed, wanted = (
                drafts.data(paths.tree, paths.node),
                pairing.unseen + fresh[0][len(pairing.base) :] or "/",
            )
            path = next((one for one in listed if templates.shape(one) == templates.shape(wanted)), wanted)
            item, operation = mapping_at(listed, path), deepcopy(fresh[1])
            if "$ref" in item:
                return
            names = dict(
                zip(templates.parameter_names(wanted), templates.parameter_names(path), strict=False)
            )
            for one in operation.get("parameters", ()):
                one["name"] = names.get(one["name"], one["name"]) if one["in"] == "path" else one["name"]
            taken = {
                one.get("operationId")
                for one in mappings(listed)
                if "responses" in one and isinstance(one.get("operationId"), str)
            }
            while operation["operationId"] in taken:
                operation["operationId"] += "_"
            if "security" in operation:
                operation["security"] = self._security(catalog, pairing, route, drafts)
            if route.method.lower() in METHODS:
                item.setdefault(route.method.lower(), operation)
            else:
                mapping_at(item, EXTRA_METHODS).setdefault(route.method, operation)

        return Fix(f"Add {route.title}", apply)

    def _security(self, catalog: Catalog, pairing: Pairing, route: Route, drafts: Drafts) -> Any:
        """Use the export's schemes, unless a person has put others in their place."""
        root, fresh = catalog.writing(pairing.document).root, self._fresh(route)
        wanted = deepcopy(fresh[1]["security"]) if fresh else []
        data = drafts.data(root.tree, root.node)
        known = member(member(data, "components"), "securitySchemes")
        lacking = [name for option in wanted for name in option if name not in known]
        if lacking and (own := access.requirements(root, catalog.contract(route))):
            return own
        for name in lacking:
            scheme = self._export(route.service)[0]["securitySchemes"][name]
            mapping_at(mapping_at(data, "components"), "securitySchemes")[name] = deepcopy(scheme)
        return wanted

    def _shelving(self, catalog: Catalog, pairing: Pairing, service: str) -> Fix:
        """Refresh the shared schemas, add those that are now referred to, and drop those that are stale."""
        root, fresh = catalog.writing(pairing.document).root, self._export(service)[0].get("schemas", {})

        def apply(drafts: Drafts) -> None:
            data = drafts.data(root.tree, root.node)
            while (
                lacking := (used_schemas(data) & fresh.keys())
                - member(member(data, "components"), "schemas").keys()
            ):
                added = {name: deepcopy(fresh[name]) for name in sorted(lacking)}
                mapping_at(mapping_at(data, "components"), "schemas").update(added)
            shelf = member(member(data, "components"), "schemas")
            for name in shelf.keys() & fresh.keys():
                refresh(shelf[name], fresh[name])
            while len(pairing.document.files) == 1 and (
                stale := [
                    n
                    for n in shelf.keys() - used_schemas(data)
                    if n not in self._spec.schemas and is_disposable(shelf[n])
                ]
            ):
                del shelf[min(stale)]

        return Fix(f"Refresh the schemas of {service}", apply)


def _service(operation: Operation) -> str | None:
    provenance = operation.written.node.get(PROVENANCE)
    return provenance.text_at("service") if provenance else None


def _unlisted(catalog: Catalog, pairing: Pairing) -> list[Route]:
    """An export has every route, also those that no document is expected to list."""
    analysis = catalog.analysis
    matched = {id(route) for route, _ in analysis.drift.matches}
    return [
        route
        for route in analysis.routing.routes
        if id(route) not in matched
        and not route.is_hidden
        and templates.is_under(route.path, pairing.base)
        and analysis.unsilenced([undocumented_endpoint(Undocumented(route, pairing))])
    ]
