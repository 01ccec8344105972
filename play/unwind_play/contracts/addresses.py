"""The method and the path that an operation has by convention."""

from collections.abc import Iterator, Sequence
from itertools import count

from unwind_analysis.contracts.actions import is_deleting, words_of
from unwind_analysis.contracts.nodes import Entity, Operation
from unwind_analysis.orms.javascript.sequelize.naming import plural, singular
from unwind_play.design.names import name_of

_METHODS = {"read": "GET", "list": "GET", "replace": "PUT", "patch": "PATCH", "delete": "DELETE"}
_READING = ("get", "read", "show", "fetch", "find", "lookup", "view", "list", "count")
_MANY = ("all", "many", "bulk", "batch")
_PLAIN = {*_READING, *_MANY, "create", "add", "new", "insert", "register", "replace", "put", "update", "edit"}
_PLAIN |= {"patch", "modify", "delete", "remove", "destroy"}


def method_of(operation: Operation) -> str:
    return "GET" if _only_looks(operation) else _METHODS.get(_action(operation), "POST")


def is_plain(operation: Operation) -> bool:
    """Whether its name says no more than its method does, so that it has the first claim to a path."""
    return set(_own_words(operation)) <= _PLAIN


def paths_of(operation: Operation, every: Sequence[Operation]) -> Iterator[str]:
    """Yield the paths that it could have, the best first, without end."""
    base = _base(operation, every)
    words, whole = _own_words(operation), name_of(operation.name, "operation").kebab
    if operation.action == "list" or _only_looks(operation):
        words = words[1:] if words and words[0] in _READING and words[0] != "count" else words
    words = [one for one in words if one not in _MANY] if operation.action in ("list", "batch") else words
    if _action(operation) in ("create", *_METHODS) and not (operation.action == "list" and words):
        yield base
    if words:
        yield f"{base}/{name_of(' '.join(words), 'operation').kebab}"
    yield f"{base}/{whole}"
    yield from (f"{base}/{whole}-{number}" for number in count(2))


def address_fields(operation: Operation) -> list[str]:
    """Return the fields by which the caller names its row."""
    entity = operation.entity
    if entity is None or operation.by is None or not operation.has_row:
        return []
    primary = [one.name for one in entity.fields.values() if one.declared.primary]
    return primary if operation.by == entity.key and primary else [operation.by]


def parameter_of(field: str) -> str:
    return field if field.isascii() and field.isidentifier() else name_of(field, "field").camel


def _action(operation: Operation) -> str:
    """A delete that only marks its row is still one to the caller."""
    is_marking = operation.action == "action" and operation.has_row and is_deleting(operation.name)
    return "delete" if is_marking and is_plain(operation) else operation.action


def _only_looks(operation: Operation) -> bool:
    is_still = not operation.changed_entities and all(one.expression for one in operation.ensures)
    verb = next(iter(words_of(operation.name)), "")
    return operation.action == "action" and is_still and bool(operation.outputs) and verb in _READING


def _base(operation: Operation, every: Sequence[Operation]) -> str:
    """A field stands in the key's place if all the entity's operations go by it."""
    if operation.entity is None:
        return ""
    ways = {one.by for one in every if one.entity is operation.entity and one.has_row and one.by}
    is_aside = len(ways) > 1 and operation.by != operation.entity.key
    segments = [_collection(operation.entity)]
    for one in address_fields(operation):
        segments += [f"by-{name_of(one, 'field').kebab}"] * is_aside + [f"{{{parameter_of(one)}}}"]
    return "/" + "/".join(segments)


def _collection(entity: Entity) -> str:
    *first, last = name_of(entity.declared.table or entity.declared.name, "rows").words
    return "-".join([*first, plural(last)])


def _own_words(operation: Operation) -> list[str]:
    """Leave out the entity's name, and the `by…` that the path has already."""
    words = list(name_of(operation.name, "operation").words)
    if operation.entity is None:
        return words
    if operation.by and "by" in words and words[words.index("by") + 1 :] == words_of(operation.by):
        words = words[: words.index("by")]
    noun = name_of(operation.entity.declared.name, "rows").words
    for start in range(len(words)):
        if singular("".join(words[start : start + len(noun)])) == singular("".join(noun)):
            return words[:start] + words[start + len(noun) :]
    return words
