"""Which fields of a struct are sent, and under which names: in JSON, and in queries, forms and headers."""

from collections import defaultdict
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.model import Direction
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Applied, Library, Value
from unwind_analysis.languages.go.names import POINTER
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.standard import GORM_MODELS

# A field that has one of these tags, and none for the place at hand, is meant for another place.
_PLACES = ("uri", "param", "path", "header", "query")
_GORM_FIELDS = {"ID": kinds.INT, "CreatedAt": kinds.TIME, "UpdatedAt": kinds.TIME}


class Codec(NamedTuple):
    """`tag` names the fields, and `rules` are the tags that are enforced.

    With `needs_tag`, a field without the tag is left out.
    """

    direction: Direction
    tag: str = "json"
    rules: tuple[str, ...] = ()
    needs_tag: bool = False


class Entry(NamedTuple):
    """A field as it is sent. `way` are the names of the fields that lead to it, its own last."""

    name: str
    kind: Value
    at: ir.Site | None
    way: tuple[str, ...]
    tags: dict[str, str]
    options: tuple[str, ...] = ()
    is_named: bool = False
    is_behind_pointer: bool = False


def entries_of(vm: Machine, kind: Value, codec: Codec) -> tuple[list[Entry], bool]:
    """Return the fields, and whether a library's struct that is embedded may add more."""
    found: list[Entry] = []
    is_open = _collect(vm, kind, codec, Entry("", kind, None, (), {}), found)
    rivals: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in found:
        rivals[entry.name].append(entry)
    return [entry for entry in found if _wins(entry, rivals[entry.name], codec)], is_open


def _collect(vm: Machine, kind: Value, codec: Codec, outer: Entry, found: list[Entry]) -> bool:
    is_open = False
    for field in kinds.fields_of(vm, kind) if len(outer.way) < MAX_SHAPE_DEPTH else ():
        tags = field.tags
        tag = tags.get(codec.tag)
        is_hidden = not (field.is_embedded or field.name[:1].isupper())
        is_elsewhere = tag is None and codec.direction == "input" and any(one in tags for one in _PLACES)
        if tag == "-" or is_hidden or is_elsewhere:
            continue
        vm.budget.step()
        (name, *options), own = (tag or "").split(","), field.type(vm)
        entry = Entry(name or field.name, own, field.node.at, (*outer.way, field.name), tags, tuple(options))
        entry = entry._replace(is_named=bool(name), is_behind_pointer=outer.is_behind_pointer)
        # Outside JSON there is no nesting, and binders look into any struct.
        is_spread = field.is_embedded and not name if codec.tag == "json" else not name
        path = kinds.path_of(kinds.pointee(own))
        if is_spread and kinds.is_struct(vm, own):
            is_optional = outer.is_behind_pointer or kinds.path_of(own) == POINTER
            if field.name not in outer.way:
                is_open |= _collect(vm, own, codec, entry._replace(is_behind_pointer=is_optional), found)
        elif is_spread and path in GORM_MODELS:
            fields = {**_GORM_FIELDS, "DeletedAt": Applied(Library(POINTER), (kinds.TIME,))}
            found += [
                entry._replace(name=one, kind=of, way=(*entry.way, one), tags={})
                for one, of in fields.items()
                if not codec.needs_tag
            ]
        elif is_spread and field.is_embedded and not kinds.class_of(own):
            is_open |= not path.startswith("sync.")
        elif field.name[:1].isupper() and (tag is not None or not codec.needs_tag):
            found.append(entry)
    return is_open


def _wins(entry: Entry, rivals: list[Entry], codec: Codec) -> bool:
    """The shallowest field wins, and of those the one with a tag. In JSON, a tie leaves out all."""

    def rank(one: Entry) -> tuple[int, bool]:
        return len(one.way), not one.is_named

    best = [one for one in rivals if rank(one) == min(map(rank, rivals))]
    return best[0] is entry and (len(best) == 1 or codec.tag != "json")
