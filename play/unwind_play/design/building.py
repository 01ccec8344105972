"""Put a design together."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from unwind_model.ids import file_of
from unwind_model.spec import Spec
from unwind_play.design.checking import check_design, check_spec
from unwind_play.design.models import Modeller
from unwind_play.design.names import Namespace, SpecText, name_of
from unwind_play.design.nodes import Design, Gap, Module, Operation
from unwind_play.design.routes import Router, doc_of
from unwind_play.design.selecting import contract_of, select
from unwind_play.design.tables import tables_of

CONNECTIONS = ("db", "session", "db_session")

_NAMELESS_FILES = ("index", "__init__", "main", "service", "services", "utils", "")


def design_of(spec: Spec, service: str | None = None, reserved: Collection[str] = ()) -> Design:
    """No name in it is `reserved`. It raises DesignError."""
    chosen = select(spec, service)
    check_spec(chosen)
    modeller = Modeller(chosen.schemas, reserved)
    router = Router(chosen, modeller, reserved)
    routers = router.routers()
    answering = {one["id"] for one in router.own.values()} | set(map(contract_of, chosen.endpoints))
    names = [
        *(one.name for one in chosen.services),
        *(one.service for one in chosen.endpoints if one.service),
    ]
    design = Design(
        name_of(next(iter(names), ""), "service"),
        tables_of(chosen.entities, reserved),
        modeller.models(),
        router.with_nodes(routers),
        routers,
        _services((one for one in chosen.operations if one["id"] not in answering), reserved),
        chosen,
    )
    check_design(design)
    return design


def parameters_of(operation: Mapping[str, Any]) -> list[str]:
    """Return the Spec's names for an operation's parameters. A kit has its own way to the database."""
    listed = operation.get("parameters") or operation.get("input")
    left_out = CONNECTIONS if (file_of(operation["id"]) or "").endswith(".py") else ()
    return [str(one) for one in listed if one not in left_out] if isinstance(listed, list | dict) else []


def _services(operations: Iterable[dict[str, Any]], reserved: Collection[str]) -> tuple[Module, ...]:
    groups: defaultdict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for operation in sorted(operations, key=lambda one: one["id"]):
        groups[_module_of(operation["id"])][operation["id"]] = operation
    modules, found = Namespace("service", reserved), []
    for word, own in sorted(groups.items()):
        names = Namespace("operation", reserved)
        found.append(
            Module(
                modules.add(word), operations=tuple(_operation(one, names, reserved) for one in own.values())
            )
        )
    return tuple(found)


def _module_of(identity: str) -> str:
    folder, file = posixpath.split(file_of(identity) or "")
    stem = file.partition(".")[0]
    return name_of(posixpath.basename(folder) if stem in _NAMELESS_FILES else stem, "operations").snake


def _operation(data: dict[str, Any], names: Namespace, reserved: Collection[str]) -> Operation:
    identity = SpecText(data["id"])
    own = str(data.get("name") or identity.rpartition(":")[2]).rpartition(".")[2]
    parameters, rule = Namespace("argument", reserved), data.get("rule")
    return Operation(
        identity,
        names.add(own),
        tuple(map(parameters.add, parameters_of(data))),
        SpecText(rule) if isinstance(rule, str) else None,
        Gap(identity, "operation", (identity,), doc_of(data)),
        data,
    )
