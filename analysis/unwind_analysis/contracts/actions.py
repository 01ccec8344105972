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
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z_]*|\d+")


def words_of(name: str) -> list[str]:
    return [one.lower() for one in _WORD.findall(name)]


def action_of(name: str, entity: Entity, inputs: Mapping[str, Member], *, has_where: bool) -> Action:
    """`addTag` on a note is no create: after the verb, only the entity may be named."""
    words = words_of(name) or [""]
    verb, rest = _VERBS.get(words[0]), _before_by(words[1:])
    is_plural = bool(rest) and _is_plural(rest, entity)
    if words[0] in _LISTING or (verb == "read" and (is_plural or rest[:1] == ["all"] or has_where)):
        return "list"
    if has_where or batch_input(entity, inputs) or (verb != "create" and {*_MANY} & {words[0], *rest[:1]}):
        return "batch"
    if transitions_of(name, entity):
        return "transition"
    return verb if verb and (not rest or "".join(rest) in _nouns(entity)) else "action"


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

    def verb(text: str) -> str:
        joined = "".join(one for one in words_of(text) if one not in _MANY)
        return re.sub(f"(?<=.)({'|'.join(map(re.escape, _nouns(entity)))})(e?s)?$", "", joined)

    return [
        (lifecycle, one)
        for lifecycle in entity.declared.lifecycles
        for one in lifecycle.transitions
        if one.action and verb(one.action) == verb(name)
    ]


def _before_by(words: list[str]) -> list[str]:
    return words[: words.index("by")] if "by" in words else words


def _nouns(entity: Entity) -> list[str]:
    noun = "".join(words_of(entity.declared.name))
    return [noun, re.sub(r"ies$", "y", noun) if noun.endswith("ies") else re.sub(r"(?<!s)s$", "", noun)]


def _is_plural(words: list[str], entity: Entity) -> bool:
    noun = _nouns(entity)[1]
    return "".join(words).endswith((f"{noun}s", f"{noun}es", f"{noun[:-1]}ies"))
