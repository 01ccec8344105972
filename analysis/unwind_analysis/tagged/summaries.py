"""Say in a line of Markdown what is known of a node, for its stub."""

from collections.abc import Iterable, Iterator
from typing import Any

from unwind_analysis.markdown import code, prose
from unwind_analysis.tagged.syntax import TAG
from unwind_analysis.tagged.targets import Target, Targets, name_in
from unwind_model.ids import file_of
from unwind_model.spec import SCHEMA_PREFIX, Endpoint, Entity, JsonSchema

_MOST_NAMED = 8
_ACCESS = {"required": "Needs credentials", "optional": "May take credentials", "none": "Open to anyone"}
_RELATIONS = {
    "belongsTo": "Belongs to",
    "hasOne": "Has one",
    "hasMany": "Has many",
    "manyToMany": "Linked to",
}


def summary_of(target: Target, targets: Targets) -> str:
    def titles(ids: Any) -> str:
        names = (str(one) for one in ids) if isinstance(ids, list) else ()
        return _listed(found.title if (found := targets.find(one)) else name_in(one) for one in names)

    node = target.node
    if isinstance(node, Endpoint):
        sentences = [*_of_endpoint(node), _sentence("Uses", titles(node.entities))]
        name, file = (node.handler.name, node.handler.file) if node.handler else (None, None)
        place = " in ".join(map(code, filter(None, (name, file or file_of(node.id)))))
        sentences.append(_sentence("Handled by" if name else "Handled in", place))
    elif isinstance(node, Entity):
        sentences = [*_of_entity(node), _sentence("Declared in", _listed([file_of(node.id)]))]
    else:
        sentences = [
            prose(str(node.get("reason") or "")),
            _sentence("Takes", _listed(node.get("parameters") or ())),
            _sentence("Answers", titles(node.get("endpoints"))),
            _sentence("Reads", titles(node.get("reads"))),
            _sentence("Writes", titles(node.get("writes"))),
            _sentence("Defined in", _listed([file_of(target.id)])),
        ]
    summary = " ".join(filter(None, sentences)) or "Nothing more is known."
    # Nothing in the code may pass for a tag.
    return TAG.sub(r"(\g<word>)", summary)


def _of_endpoint(endpoint: Endpoint) -> Iterator[str]:
    if access := _ACCESS.get(endpoint.auth):
        rights = _listed(name for guard in endpoint.guards for name in (*guard.roles, *guard.scopes))
        yield f"{access} ({rights})." if rights else f"{access}."
    yield _sentence("Query", _listed(one.name for one in endpoint.parameters if one.location == "query"))
    if endpoint.request is not None:
        yield _sentence("Takes", _shape(endpoint.request) or "a body")
    answers = (
        " with ".join(filter(None, (prose(status), _shape(schema) if status.startswith("2") else "")))
        for status, schema in endpoint.responses.items()
    )
    yield _sentence("Answers", ", ".join(answers))
    yield _sentence("Exists only", prose(", and ".join(endpoint.conditions)))


def _of_entity(entity: Entity) -> Iterator[str]:
    fields = _listed(one.name for one in entity.fields)
    yield _sentence(f"Table {code(entity.table)}" + " with" * bool(fields) if entity.table else "Has", fields)
    for kind, words in _RELATIONS.items():
        yield _sentence(words, _listed(one.target for one in entity.relationships if one.kind == kind))
    for lifecycle in entity.lifecycles:
        yield _sentence(f"Its {code(lifecycle.field)} is one of", _listed(lifecycle.states))


def _shape(schema: JsonSchema) -> str:
    if isinstance(reference := schema.get("$ref"), str):
        return code(reference.removeprefix(SCHEMA_PREFIX))
    if isinstance(items := schema.get("items"), dict):
        return f"a list of {inner}" if (inner := _shape(items)) else "a list"
    names = [*schema["properties"]] if isinstance(schema.get("properties"), dict) else []
    shown = [*names[:_MOST_NAMED], *["…"] * (len(names) > _MOST_NAMED)]
    return code(f"{{{', '.join(shown)}}}") if names else ""


def _sentence(opening: str, rest: str) -> str:
    return f"{opening} {rest}." if rest else ""


def _listed(names: Iterable[object]) -> str:
    own = [code(str(one)) for one in dict.fromkeys(map(str, filter(None, names)))]
    rest = f" and {len(own) - _MOST_NAMED} more" if own[_MOST_NAMED:] else ""
    return ", ".join(own[:_MOST_NAMED]) + rest
