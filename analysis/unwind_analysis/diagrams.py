"""Draw a Spec's entities and lifecycles in Mermaid."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unwind_model.spec import Entity, Lifecycle, Relationship

# With more entities than this, a diagram shows only their keys, and a project gets one for each component.
_MOST_IN_FULL = 24
_MOST_STATE_EDGES = 400
_ENDS = {"belongsTo": "}o--||", "hasOne": "||--o|", "hasMany": "||--o{", "manyToMany": "}o--o{"}


class Diagram(NamedTuple):
    title: str
    source: str


def entity_diagrams(shown: Sequence[Entity], every: Sequence[Entity]) -> list[Diagram]:
    components = dict.fromkeys(one.component for one in shown)
    if len(shown) <= _MOST_IN_FULL or len(components) == 1:
        return [entity_diagram("Entities", shown, every)] if shown else []
    return [
        entity_diagram(f"Entities of {name}", [one for one in shown if one.component == name], every)
        for name in sorted(components, key=str)
    ]


def entity_diagram(title: str, shown: Sequence[Entity], every: Sequence[Entity]) -> Diagram:
    """An entity that is only referred to is drawn without its fields."""
    keys = {one.id: f"e{n}" for n, one in enumerate(every)}
    own = {one.id for one in shown}
    edges = [
        edge for edge in relationships_of(every) if edge[0].id in own or (len(own) == 1 and edge[2].id in own)
    ]
    lines = ["erDiagram"]
    for entity in {one.id: one for one in (*shown, *(end for a, _, b in edges for end in (a, b)))}.values():
        fields = list(_fields(entity, only_keys=len(shown) > _MOST_IN_FULL)) if entity.id in own else []
        head = f'  {keys[entity.id]}["{mermaid_text(entity.name)}"]'
        lines += [f"{head} {{", *fields, "  }"] if fields else [head]
    lines += (
        f'  {keys[source.id]} {_ends(source, one)} {keys[target.id]} : "{mermaid_text(one.name)}"'
        for source, one, target in edges
    )
    return Diagram(title, "\n".join(lines) + "\n")


def lifecycle_diagrams(entities: Sequence[Entity]) -> list[Diagram]:
    return [_lifecycle(entity, lifecycle) for entity in entities for lifecycle in entity.lifecycles]


def as_markdown(diagrams: Sequence[Diagram]) -> str:
    headings = (re.sub(r"[^\w .-]|(?<!\w)_|_(?!\w)", _character_reference, one.title) for one in diagrams)
    return "\n".join(
        f"## {h}\n\n```mermaid\n{one.source}```\n" for h, one in zip(headings, diagrams, strict=True)
    )


def relationships_of(entities: Sequence[Entity]) -> Iterator[tuple[Entity, Relationship, Entity]]:
    """Draw a relationship that both sides declare once, from the side that holds the key."""
    by_name: dict[str, list[Entity]] = {}
    for entity in entities:
        by_name.setdefault(entity.name, []).append(entity)
    for source in entities:
        for one in source.relationships:
            namesakes = by_name.get(one.target, [])
            target = next(
                (e for e in namesakes if e.component == source.component), next(iter(namesakes), None)
            )
            if target is None:
                continue
            back = {
                other.kind
                for other in target.relationships
                if other.target == source.name and other is not one
            }
            is_twin = one.kind == "manyToMany" and one.kind in back and source.id > target.id
            if not is_twin and not (one.kind in ("hasOne", "hasMany") and "belongsTo" in back):
                yield source, one, target


def _ends(source: Entity, relationship: Relationship) -> str:
    if relationship.kind != "belongsTo":
        return _ENDS[relationship.kind]
    keys = [one for one in source.fields if one.column in relationship.columns]
    is_one = len(keys) == 1 and keys[0].unique
    return f"{'|o' if is_one else '}o'}--{'o|' if any(one.nullable for one in keys) else '||'}"


def _fields(entity: Entity, *, only_keys: bool) -> Iterator[str]:
    for one in entity.fields:
        flags = (("PK", one.primary), ("FK", one.key_type), ("UK", one.unique and not one.primary))
        keys = ", ".join(key for key, is_on in flags if is_on)
        if keys or not only_keys:
            yield f"    {_word(one.key_type or one.type)} {_word(one.name)} {keys}".rstrip()


def _lifecycle(entity: Entity, lifecycle: Lifecycle) -> Diagram:
    keys = {state: f"s{n}" for n, state in enumerate(lifecycle.states)}
    lines = ["stateDiagram-v2", *(f'  state "{mermaid_text(state)}" as {key}' for state, key in keys.items())]
    if any(not one.sources for one in lifecycle.transitions):
        lines.append('  state "any state" as anywhere')
    if lifecycle.initial in keys:
        lines.append(f"  [*] --> {keys[lifecycle.initial]}")
    actions: dict[tuple[str, str], list[str]] = {}
    for one in lifecycle.transitions:
        for source in [keys[state] for state in one.sources if state in keys] or ["anywhere"]:
            if one.target in keys:
                actions.setdefault((source, keys[one.target]), []).append(one.action or "")
    for (source, target), names in list(actions.items())[:_MOST_STATE_EDGES]:
        label = ", ".join(map(mermaid_text, filter(None, dict.fromkeys(names))))
        lines.append(f"  {source} --> {target}" + (f" : {label}" if label else ""))
    return Diagram(f"{entity.name}.{lifecycle.field}", "\n".join(lines) + "\n")


def mermaid_text(text: str) -> str:
    """Mermaid has no backslash escapes, and its labels are Markdown and HTML."""
    return re.sub(r"[^\w .-]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", text) or " "


def _word(name: str) -> str:
    """An attribute cannot be quoted, start with a digit or be the name of a key."""
    word = re.sub(r"[^\w\[\]-]", "_", name)
    return f"_{word}" if not re.match(r"[^\W\d]", word) or re.match(r"(?i)[PFU]K\b", word) else word


def _character_reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"
