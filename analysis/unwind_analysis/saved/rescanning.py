"""Put a new scan in the place of a saved one, and keep all that people added."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from unwind_analysis.saved.additions import Form, Joiner, in_order, is_scanned, is_within, plain, split
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.notes import Holder, Listed, Recognised, recognise_endpoints, recognise_entities
from unwind_analysis.saved.operations import merge_operations, scanned_operations
from unwind_analysis.saved.reading import SET_ASIDE, Pointer, Saved
from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_model import spec
from unwind_model.spec import CHECKSUM_KEY, DIGESTS_KEY, SCHEMA_PREFIX

_NODE_LISTS = ("endpoints", "entities", "operations")
_REFERENCE = re.compile(rf'"\$ref": "{SCHEMA_PREFIX}([^"]+)"')


@dataclass
class Rescan:
    """`origins` says where in the saved data each of `data`'s nodes was, by the node's `id()`.

    `moved` has old and new ids, and `set_aside` and `returned` name what went to `setAside` and came from it.
    """

    data: Data
    origins: dict[int, Pointer] = field(default_factory=dict)
    moved: list[tuple[str, str]] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    overruled: list[str] = field(default_factory=list)


def rescan(saved: Saved, fresh: spec.Spec) -> Rescan:
    merger = _Merger(saved, fresh.to_data())
    merger.merge_nodes("endpoints", fresh.endpoints, recognise_endpoints(saved, fresh.endpoints))
    merger.merge_nodes("entities", fresh.entities, recognise_entities(saved, fresh.entities))
    merger.merge_operations()
    merger.merge_rest()
    return merger.result


def scanned_part(data: Data) -> Data:
    """Return a Spec's data as the scan wrote it, if people have only added to it."""
    scanned: Data = split(_without(data, CHECKSUM_KEY, SET_ASIDE), Form(spec.Spec))[0]
    operations = scanned_operations(data.get("operations"))
    return scanned | {
        "operations": operations,
        "schemas": _without(scanned.get("schemas"), *_written_schemas(data)),
    }


def identity_of(node: spec.Endpoint | spec.Entity) -> Data:
    """Return what an entry that is set aside needs to find its node again."""
    keys = {"id", "service", "method", "path", "name", "table"}
    identity = node.model_dump(include=keys & type(node).model_fields.keys(), exclude_none=True)
    if isinstance(node, spec.Endpoint) and node.handler and node.handler.name:
        identity["handler"] = node.handler.model_dump(include={"name", "file"}, exclude_none=True)
    return identity


class _Merger:
    def __init__(self, saved: Saved, data: Data) -> None:
        self.result = Rescan(data)
        self._saved = saved
        self._joiner = Joiner(self.result.overruled)
        self._aside: Data = {}

    def merge_nodes(self, key: str, fresh: list[Listed], recognised: Recognised[Listed]) -> None:
        nodes = self.result.data[key]
        for node, scanned, holders in zip(nodes, fresh, recognised.holders, strict=True):
            if holders:
                self._merge_node(key, node, scanned, holders)
        for holders in recognised.gone:
            for holder in holders:
                written, kind = self._saved.at(holder.pointer), type(holder.node)
                if holder.is_aside:
                    self._aside.setdefault(key, []).append(written)
                elif not is_scanned(written, kind):
                    nodes.append(written)
                    self.result.origins[id(written)] = holder.pointer
                elif (added := split(written, Form(kind))[1]) and added.keys() != {"aliases"}:
                    self._put_aside(key, holder.node, added, is_news=True)

    def merge_operations(self) -> None:
        saved, result = self._saved.data, self.result
        written, aside = saved.get("operations") or [], (saved.get(SET_ASIDE) or {}).get("operations") or []
        merged = merge_operations(written, aside, result.data["operations"])
        result.data["operations"] = merged.operations
        result.origins |= {id(node): ("operations", position) for position, node in merged.origins.items()}
        self._aside |= {"operations": merged.aside} if merged.aside else {}
        result.moved += merged.moved
        result.set_aside += merged.set_aside
        result.returned += merged.returned

    def merge_rest(self) -> None:
        saved, data, form = self._saved.data, self.result.data, Form(spec.Spec)
        written = _written_schemas(saved)
        for name, schema in written.items():
            if not is_within(split(schema, Form("schema"))[0], data["schemas"].setdefault(name, schema)):
                self.result.overruled.append(f"the schema {name}")
        earlier = _without(saved.get(SET_ASIDE), *_NODE_LISTS)
        for source in (_without(saved, CHECKSUM_KEY, DIGESTS_KEY, SET_ASIDE, *_NODE_LISTS), earlier):
            # What was set aside is additions already.
            added = source if source is earlier else split(source, form)[1]
            left = plain(self._joiner.join(data, added, form)) or {}
            self._aside = united(self._aside, left)
            self.result.set_aside += _titles(left) if source is not earlier else ()
        if self._aside:
            data[SET_ASIDE] = self._aside
        in_order(data, spec.Spec)

    def _merge_node(self, key: str, node: Data, scanned: Listed, holders: list[Holder[Listed]]) -> None:
        first = holders[0]
        kind, rests = type(first.node), []
        for holder in holders:
            written = self._saved.at(holder.pointer)
            if holder.is_aside:
                rest = self._joiner.join(node, _without_identity(written, holder.node), Form(kind))
                self.result.returned += [] if rest else [node["id"]]
            elif is_scanned(written, kind):
                rest = self._joiner.join(node, split(written, Form(kind))[1], Form(kind))
            else:
                rest = self._joiner.absorb(node, written, kind)
            rests += [(rest, not holder.is_aside)] if rest else []
        former: list[str] = [first.node.id] if "id" in self._saved.at(first.pointer) else []
        self.result.moved += [(one, node["id"]) for one in former if one != node["id"]]
        aliases = [
            one for one in dict.fromkeys([*(node.pop("aliases", None) or ()), *former]) if one != node["id"]
        ]
        node |= {"aliases": aliases} if aliases else {}
        if first.node.verdict and first.node.verdict.decision == "drop":
            node["priority"] = "DONT"
        if not first.is_aside:
            self.result.origins[id(node)] = first.pointer
        in_order(node, kind)
        for rest, is_news in rests:
            self._put_aside(key, scanned, rest, is_news=is_news)

    def _put_aside(self, key: str, node: spec.Endpoint | spec.Entity, added: Data, *, is_news: bool) -> None:
        self._aside.setdefault(key, []).append(united(identity_of(node), plain(added)))
        self.result.set_aside += [node.id] * is_news


def _without_identity(entry: Data, node: spec.Endpoint | spec.Entity) -> Data:
    added = _without(entry, *identity_of(node))
    if isinstance(entry.get("handler"), dict) and (own := _without(entry["handler"], "name", "file")):
        added["handler"] = own
    return added


def _written_schemas(data: Data) -> Data:
    """A scan gives a schema its evidence, and lists none that no endpoint leads to."""
    named = {name: json.dumps(one, ensure_ascii=False) for name, one in (data.get("schemas") or {}).items()}
    bare = [name for name, text in named.items() if f'"{EVIDENCE}"' not in text]
    if not bare:
        return {}
    scanned = [one for one in data.get("endpoints") or () if is_scanned(one, spec.Endpoint)]
    pending = [json.dumps(scanned, ensure_ascii=False)]
    used: set[str] = set()
    for text in pending:
        found = set(_REFERENCE.findall(text)) & named.keys() - used
        used |= found
        pending += (named[name] for name in found)
    return {name: data["schemas"][name] for name in bare if name not in used}


def _titles(left: Data) -> Iterator[str]:
    for key, part in left.items():
        if key == "schemas":
            yield from (f"the schema {name}" for name in part)
        else:
            yield f"a member of {key}"


def united(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {
            key: united(first[key], part) if key in first else part for key, part in second.items()
        }
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return first if first == second else [first, second]


def _without(data: Data | None, *keys: str) -> Data:
    return {key: part for key, part in (data or {}).items() if key not in keys}
