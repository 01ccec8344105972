"""The keys of JSON that quote code or restate it: `quote`, and in a Spec those of `_SPEC_KEYS`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from unwind_analysis.saved.completing import complete
from unwind_analysis.slices.fragments import NODE_LISTS
from unwind_analysis.slices.inventory import Inventory
from unwind_model.spec import CHECKSUM_KEY, DIGESTS_KEY, Spec
from unwind_server.documents import to_text
from unwind_server.saving.checksums import with_checksum

# The way to each. Any other key of a Spec may be a field of the project's, and so be called `quote`.
_SPEC_KEYS: dict[str, Any] = {
    "endpoints": {"conditions": None, "contract": None, "handling": {"steps": None, "unshown": None}},
    "operations": {"steps": None, "unshown": None, "reason": None},
    "entities": {"checks": None, "fields": {"defaultExpression": None}},
    "configKeys": {"default": None},
}
_SPEC_KEYS["setAside"] = dict(_SPEC_KEYS)
# Requests and answers have the project's own fields.
_PAYLOAD_KEYS = ("scenario",)
_NAMING_KEYS = ("name", "table", "method", "path", "file", "note")


class Place(NamedTuple):
    """`way` leads to `holder` by ids and names, so it is the same in another version of the file."""

    way: tuple[object, ...]
    holder: dict[str, Any]
    key: str


def may_quote(path: str) -> bool:
    """Scenarios and evidence have none, and a response's `quote` is what a person said."""
    return path.startswith(("spec.", "gaps/", "slices/", "interviews/briefs/"))


def places_in(data: object, *, is_spec: bool) -> Iterator[Place]:
    pending: list[tuple[tuple[object, ...], object, Any]] = [((), data, _SPEC_KEYS if is_spec else None)]
    for way, node, known in pending:
        if isinstance(node, list):
            seen: Counter[str] = Counter()
            for item in (one for one in node if isinstance(one, dict | list)):
                seen[name := _name(item)] += 1
                pending.append(((*way, name, seen[name]), item, known))
        elif isinstance(node, dict):
            for key, value in list(node.items()):
                if key not in known if is_spec else key in _PAYLOAD_KEYS:
                    continue
                if known[key] is None if is_spec else key == "quote":
                    yield from [Place(way, node, key)] if value else ()
                elif isinstance(value, dict | list):
                    pending.append(((*way, key), value, known and known[key]))


def left_out(text: str, *, is_spec: bool) -> str | None:
    data = json.loads(text)
    places = list(places_in(data, is_spec=is_spec))
    if not places:
        return None
    is_sealed, before = (_is_sealed(data), _digests(data)) if is_spec else (False, {})
    for place in places:
        del place.holder[place.key]
    if before:
        data.pop(DIGESTS_KEY, None)
        after = _digests(data)
        data[DIGESTS_KEY] = {after[one]: before[one] for one in sorted(after) if after[one] != before[one]}
    return _text(data, is_sealed=is_sealed)


def put_back(text: str, own: str, *, is_spec: bool) -> tuple[str, bool]:
    data, local = json.loads(text), json.loads(own)
    is_sealed = is_spec and _is_sealed(data) and _is_sealed(local)
    index, is_whole, is_changed = _Index(data), True, False
    for way, former, key in places_in(local, is_spec=is_spec):
        holder = index.at(way)
        if isinstance(holder, dict) and not holder.get(key):
            holder[key], is_changed = former[key], True
            _order_like(holder, former)
        is_whole &= isinstance(holder, dict) and holder[key] == former[key]
    if is_spec and is_changed and DIGESTS_KEY not in local and _ids(data) <= _ids(local):
        data.pop(DIGESTS_KEY, None)
    return _text(data, is_sealed=is_sealed) if is_changed else text, is_whole


class _Index:
    """Follows a way, and reads each list's names once."""

    def __init__(self, data: object) -> None:
        self._data = data
        self._named: dict[int, dict[str, list[object]]] = {}

    def at(self, way: tuple[Any, ...]) -> object:
        node, steps = self._data, iter(way)
        for step in steps:
            if isinstance(node, list):
                namesakes, number = self._items(node).get(step, []), next(steps, 0)
                node = namesakes[number - 1] if number in range(1, len(namesakes) + 1) else None
            else:
                node = node.get(step) if isinstance(node, dict) else None
        return node

    def _items(self, items: list[Any]) -> dict[str, list[object]]:
        if id(items) not in self._named:
            named = self._named[id(items)] = {}
            for item in (one for one in items if isinstance(one, dict | list)):
                named.setdefault(_name(item), []).append(item)
        return self._named[id(items)]


def _name(item: dict[str, Any] | list[Any]) -> str:
    return str(item.get("id") or [item.get(key) for key in _NAMING_KEYS]) if isinstance(item, dict) else ""


def _order_like(holder: dict[str, Any], former: dict[str, Any]) -> None:
    """Put the keys in their former order, if that leaves the others in theirs."""
    if holder.keys() <= former.keys():
        for key in (one for one in former if one in holder):
            holder[key] = holder.pop(key)


def _digests(data: Any) -> dict[str, str]:
    """A slice's state holds while its nodes have the same digests, and those cover the steps."""
    try:
        inventory = Inventory(Spec.model_validate(complete(data)))
    except (AttributeError, TypeError, ValueError):
        return {}
    return {one: inventory.digest(one) for one in inventory.nodes}


def _ids(data: dict[str, Any]) -> set[str]:
    lists = (data.get(key) for key in NODE_LISTS)
    return {_name(one) for own in lists if isinstance(own, list) for one in own}


def _is_sealed(data: Any) -> bool:
    """A Spec whose checksum was right gets a right one again, or the next scan would take it for edited."""
    try:
        return bool(data[CHECKSUM_KEY] == with_checksum(data)[CHECKSUM_KEY])
    except (AttributeError, KeyError, TypeError):
        return False


def _text(data: Any, *, is_sealed: bool) -> str:
    if not isinstance(data, dict):
        return json.dumps(data, indent=2) + "\n"
    return to_text(with_checksum(data) if is_sealed else data, is_json=True)
