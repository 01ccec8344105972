"""Work out which CRUD shape a hole stands for, or why it is none that is safe to assume."""

import re
from typing import Literal, NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.frameworks.rails.inflections import Inflections
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.text import Span
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.holes import Hole

Action = Literal["list", "read", "delete"]

_ADDRESS = re.compile(r"[^{}]*/(?P<noun>[\w-]+)(?:/\{(?P<key>[A-Za-z_]\w*)\})?/?", re.ASCII)
_ACTIONS: dict[tuple[str, bool], Action] = {
    ("GET", False): "list",
    ("GET", True): "read",
    ("DELETE", True): "delete",
}
_HEADER = re.compile(r"[^\n]*?(?:\((?P<parameters>.*)\)[^()]*)?\n\s*", re.DOTALL)
_OWNERS = re.compile(r"(?i)user|account|tenant|owner|author|customer|organi[sz]ation")
_SOFT_DELETE = re.compile(r"(?i)(is_?)?(deleted|discarded)(_?at)?")
_SUCCESS = re.compile(r"""(?m)(?:^|[{,])\s*["']?(2\d\d)["']?\s*:""")


class Plan(NamedTuple):
    """`parameters` are the handler's own, as written. `source` is the text of its file."""

    action: Action
    route: Route
    entity: Entity
    key: Column
    path_parameter: str | None
    parameters: list[str]
    is_async: bool
    source: str

    @property
    def orm(self) -> str:
        return self.entity.evidence.extractor

    @property
    def has_number_as_key(self) -> bool:
        return self.key.type in ("integer", "bigint")

    def find(self, pattern: str, lack: str) -> re.Match[str]:
        """A fill uses only names that the file has already."""
        if found := re.search(pattern, self.source):
            return found
        raise NoConventionError(f"its file does not show {lack}")


def plan_for(hole: Hole, catalog: Catalog) -> Plan:
    route, header = _handler_around(hole, catalog)
    address = _ADDRESS.fullmatch(route.path)
    action = address and _ACTIONS.get((route.method, bool(address["key"])))
    if not (address and action):
        raise NoConventionError(f"{route.title} is no list, read or delete of one entity")
    entity = _entity_named(address["noun"], catalog)
    key = _key(entity, address["key"])
    _check_that_it_is_harmless(action, route, entity, catalog)
    parameters = re.findall(
        r"(?:^|,)\s*([A-Za-z_$][\w$]*)", re.sub(r"[\[(<].*?[\])>]", "", header["parameters"] or "")
    )
    source = catalog.analysis.texts[hole.marker.path].data.decode(errors="replace")
    return Plan(
        action, route, entity, key, address["key"], parameters, "async" in header[0].partition("(")[0], source
    )


def _handler_around(hole: Hole, catalog: Catalog) -> tuple[Route, re.Match[str]]:
    analysis, found = catalog.analysis, []
    for route in analysis.routing.routes:
        site = route.linked.route.handler.definition
        whole = catalog.details.whole(site) if site and site.path == hole.marker.path else None
        if whole and whole.start <= hole.whole.start <= whole.end and route.method != "HEAD":
            before = analysis.source(Span(whole.path, whole.start, hole.whole.start))
            after = analysis.source(Span(whole.path, min(hole.whole.end, whole.end), whole.end))
            lines = [one for one in before.splitlines(keepends=True) if not one.lstrip().startswith("@")]
            is_all = re.fullmatch(r"\s*(\}|end)?\s*", after) and _is_only_a_header("".join(lines))
            found.append((route, is_all and _HEADER.fullmatch("".join(lines))))
    if len(found) != 1 or not found[0][1]:
        raise NoConventionError("it is not the whole body of one route's handler")
    return found[0][0], found[0][1]


def _is_only_a_header(text: str) -> bool:
    return len(re.sub(r"\([^()]*(\([^()]*\)[^()]*)*\)", "", text).strip().splitlines()) == 1


def _entity_named(noun: str, catalog: Catalog) -> Entity:
    def stem(word: str) -> str:
        return re.sub(r"[\W_]", "", Inflections().singularize(word)).lower()

    named = [one for one in catalog.entities if one.table and stem(noun) in (stem(one.name), stem(one.table))]
    if len(named) != 1:
        raise NoConventionError(f"{'several entities are' if named else 'no entity is'} named like `{noun}`")
    return named[0]


def _key(entity: Entity, parameter: str | None) -> Column:
    keys = [one for one in entity.columns if one.is_primary]
    named = [one for one in entity.columns if one.name == parameter and (one.is_unique or keys == [one])]
    is_of_key = parameter is None or re.fullmatch(r"(?i)pk|\w*id", parameter)
    key = next(iter(named or (keys if is_of_key and len(keys) == 1 else ())), None)
    if key is None or key.type not in ("integer", "string", "text") or not key.name.isidentifier():
        raise NoConventionError(f"{entity.name} has no plain key that fits the path")
    return key


def _check_that_it_is_harmless(action: Action, route: Route, entity: Entity, catalog: Catalog) -> None:
    if _OWNERS.search(entity.name) or any(_OWNERS.search(one.references or "") for one in entity.columns):
        raise NoConventionError(f"a row of {entity.name} may belong to one caller")
    if any(_SOFT_DELETE.fullmatch(one.name) for one in entity.columns):
        raise NoConventionError(f"{entity.name} marks its rows as deleted")
    if action != "delete" and (secret := next((one for one in entity.columns if is_secret(one.name)), None)):
        raise NoConventionError(f"`{secret.name}` of {entity.name} may be a secret")
    analysis, status = catalog.analysis, "204" if action == "delete" else "200"
    for served, operation in analysis.drift.matches:
        promised = _SUCCESS.findall(analysis.source(operation.whole)) if served == route else []
        if promised and status not in promised:
            raise NoConventionError(
                f"its document promises {promised[0]}, where the convention gives {status}"
            )
