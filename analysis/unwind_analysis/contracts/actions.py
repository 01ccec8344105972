"""Tell from an operation's name what it does, unless the Spec says so."""

import re
from collections.abc import Mapping

from unwind_analysis.contracts.nodes import Action, Entity, Member
from unwind_model.spec import Lifecycle, Transition

_VERBS: dict[str, Action] = {
    **dict.fromkeys(("create", "add", "new", "insert", "register"), "create"),
    **dict.fromkeys(("get", "read", "show", "fetch", "find", "lookup", "view"), "read"),
    **dict.fromkeys(("replace", "put"), "replace"),
    **dict.fromkeys(("update", "edit", "patch", "modify"), "patch"),
    **dict.fromkeys(("delete", "remove", "destroy"), "delete"),
}
_LISTING = ("list", "search", "filter")
_MANY = ("batch", "bulk", "all", "many")
_PLURAL_ENDINGS = {"s": "", "es": "", "ies": "y", "ves": "f", "people": "person", "children": "child"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z_]*|\d+")


def words_of(name: str) -> list[str]:
    return [one.lower() for one in _WORD.findall(name)]


def action_of(name: str, entity: Entity, inputs: Mapping[str, Member], *, has_where: bool) -> Action:
    """`addTag` on a note is no create: after the verb, only the entity may be named."""
    words = words_of(name) or [""]
    verb, rest = _VERBS.get(words[0]), _before_by(words[1:])
    is_plural, many = _is_plural(rest, entity), {*_MANY} - {*words_of(entity.declared.name)}
    if words[0] in _LISTING or (verb == "read" and (is_plural or rest[:1] == ["all"] or has_where)):
        return "list"
    if has_where or batch_input(entity, inputs) or (verb != "create" and many & {words[0], *rest[:1]}):
        return "batch"
    if transitions_of(name, entity):
        return "transition"
    return verb if verb and (not rest or _forms("".join(rest)) & _nouns(entity)) else "action"


def is_deleting(name: str) -> bool:
    """Of a batch."""
    verbs = [one for one in words_of(name) if one not in _MANY]
    return bool(verbs) and (_VERBS.get(verbs[0]) == "delete" or verbs[0] == "purge")


def batch_input(entity: Entity, inputs: Mapping[str, Member]) -> Member | None:
    """The one set of its own entity's rows, unless that is a field's value."""
    sets = [
        one for one in inputs.values() if one.type.item == entity.row_type and one.name not in entity.fields
    ]
    return sets[0] if len(sets) == 1 else None


def named_field(name: str, entity: Entity) -> str | None:
    """`getLinkByCode` names `code`."""
    words = words_of(name)
    wanted = words[words.index("by") + 1 :] if "by" in words else None
    return next((one for one in entity.fields if words_of(one) == wanted), None)


def transitions_of(name: str, entity: Entity) -> list[tuple[Lifecycle, Transition]]:
    """`pay`, `payOrder` and `pay_orders` all make the transition with the action `pay`."""
    nouns = _nouns(entity)

    def verb(text: str) -> str:
        joined = "".join(one for one in words_of(text) if one not in _MANY)
        ends = (at for at in range(1, len(joined)) if _forms(joined[at:]) & nouns)
        return joined[: next(ends, None)]

    return [
        (lifecycle, one)
        for lifecycle in entity.declared.lifecycles
        for one in lifecycle.transitions
        if one.action and verb(one.action) == verb(name)
    ]


def _before_by(words: list[str]) -> list[str]:
    return words[: words.index("by")] if "by" in words else words


def _forms(noun: str) -> set[str]:
    """The word, and each singular that it may be the plural of."""
    endings = _PLURAL_ENDINGS.items() if not noun.endswith("ss") else ()
    return {noun, *(noun.removesuffix(many) + one for many, one in endings if noun.endswith(many))} - {""}


def _nouns(entity: Entity) -> set[str]:
    """An OrderLine is also a line, unless a field has that name."""
    words = words_of(entity.declared.name)
    fields = {form for one in entity.fields for form in _forms("".join(words_of(one)))}
    ends = (_forms("".join(words[at:])) for at in range(1, len(words)))
    return _forms("".join(words)).union(*(one for one in ends if one.isdisjoint(fields)))


def _is_plural(words: list[str], entity: Entity) -> bool:
    """`getStatus` reads one Status."""
    noun = "".join(words)
    if noun.endswith(("us", "is")) and noun.endswith("".join(words_of(entity.declared.name))):
        return False
    return any(one.endswith(tuple(_nouns(entity))) for one in _forms(noun) - {noun})
