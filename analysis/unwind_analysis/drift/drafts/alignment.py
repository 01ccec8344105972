"""Which entries of a mapping or a list stay, which go, and where new ones come."""

from difflib import SequenceMatcher
from typing import Any, NamedTuple

from unwind_analysis.drift.scalars import is_same_scalar


class Member(NamedTuple):
    """An entry of a mapping, or without a name an item of a list."""

    name: str | None
    value: Any


class Alignment(NamedTuple):
    """Both are by the index of an old member. New members come after that one, or for -1 before all."""

    kept: dict[int, Member]
    added: dict[int, list[Member]]


def is_collection(value: Any) -> bool:
    return isinstance(value, dict | list | tuple)


def members_of(value: Any) -> list[Member]:
    if isinstance(value, dict):
        return [Member(str(name), one) for name, one in value.items()]
    return [Member(None, one) for one in value]


def is_untouched(before: Any, after: Any) -> bool:
    """Say whether a collection has the members that it had, whatever has happened inside them."""
    if len(before) != len(after):
        return False
    if isinstance(before, dict):
        return all(name in after and _is_identical(one, after[name]) for name, one in before.items())
    return all(map(_is_identical, before, after))


def is_same(one: Any, other: Any, stand_ins: dict[int, Any] | None = None) -> bool:
    """Compare as JSON. `stand_ins` replace parts of `other`, by their ids."""
    other = stand_ins.get(id(other), other) if stand_ins else other
    if isinstance(one, dict):
        if not isinstance(other, dict) or len(one) != len(other):
            return False
        return all(str(k) in one and is_same(one[str(k)], v, stand_ins) for k, v in other.items())
    if isinstance(one, list | tuple):
        if not isinstance(other, list | tuple) or len(one) != len(other):
            return False
        return all(is_same(a, b, stand_ins) for a, b in zip(one, other, strict=True))
    return one is other or is_same_scalar(one, other)


def align_mapping(old: list[Member], new: list[Member]) -> Alignment:
    """Keys that stay keep their places. A new key with the value of one that went is that one, renamed."""
    places = {member.name: index for index, member in enumerate(old)}
    names = {member.name for member in new}
    gone = {index: member.value for index, member in enumerate(old) if member.name not in names}
    moved = {id(value): index for index, value in gone.items() if is_collection(value)}
    alignment, last = Alignment({}, {}), -1
    for member in new:
        index = places.get(member.name, moved.get(id(member.value)))
        if index is None and last + 1 in gone and _is_identical(gone[last + 1], member.value):
            index = None if last in alignment.added else last + 1
        if index is None or index in alignment.kept:
            alignment.added.setdefault(last, []).append(member)
        else:
            alignment.kept[index], last = member, index
    return alignment


def align_list(old: list[Member], new: list[Member]) -> Alignment:
    lasting = {id(one.value) for one in old} & {id(one.value) for one in new}

    def marks(members: list[Member]) -> list[int | str]:
        return [id(one) if is_collection(one) and id(one) in lasting else repr(one) for _, one in members]

    alignment, last = Alignment({}, {}), -1
    matcher = SequenceMatcher(None, marks(old), marks(new), autojunk=False)
    for operation, start, end, new_start, new_end in matcher.get_opcodes():
        for member in new[new_start:new_end]:
            free = range(max(start, last + 1), end)
            index = next((i for i in free if operation == "equal" or _is_akin(old[i], member, lasting)), None)
            if index is None:
                alignment.added.setdefault(last, []).append(member)
            else:
                alignment.kept[index], last = member, index
    return alignment


def _is_identical(one: Any, other: Any) -> bool:
    return one is other or (not is_collection(one) and is_same_scalar(one, other))


def _is_akin(old: Member, new: Member, lasting: set[int]) -> bool:
    """Say whether an item is a new version of an old one, and so inherits its comments and its layout."""
    if not is_collection(old.value) and not is_collection(new.value):
        return True
    if not (isinstance(old.value, dict) and isinstance(new.value, dict)) or id(old.value) in lasting:
        return False
    name = "name" if "name" in old.value else next(iter(old.value), None)
    return name in new.value and (len(old.value) == 1 or is_same(old.value[name], new.value[name]))
