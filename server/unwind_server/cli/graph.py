"""`unwind graph`: entity and lifecycle diagrams."""

from difflib import get_close_matches
from pathlib import Path

from unwind_analysis.diagrams import as_markdown, entity_diagram, entity_diagrams, lifecycle_diagrams
from unwind_analysis.storing import Storer
from unwind_model.spec import Entity
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_text
from unwind_server.cli.session import analyse


def print_graph(
    folder: Path, kind: str | None, entity: str | None, component: str | None, *, is_bare: bool
) -> None:
    """Bare Mermaid is one diagram. Markdown can hold several."""
    entities, _ = Storer(analyse(folder).catalog).domain()
    shown = _choose(entities, folder, entity, component)
    lifecycles = lifecycle_diagrams(shown) if kind != "entities" else []
    if not (lifecycles if kind == "lifecycles" else shown):
        note(f"no {kind or 'entities'} were found in {folder}")
    elif not is_bare:
        print_text(
            as_markdown([*(entity_diagrams(shown, entities) if kind != "lifecycles" else ()), *lifecycles])
        )
    elif kind != "lifecycles":
        print_text(entity_diagram("Entities", shown, entities).source)
    elif len(lifecycles) > 1:
        titles = ", ".join(one.title for one in lifecycles)
        raise UsageError(f"Mermaid holds one lifecycle. Choose with --entity, or use Markdown: {titles}")
    else:
        print_text(lifecycles[0].source)


def _choose(entities: list[Entity], folder: Path, entity: str | None, component: str | None) -> list[Entity]:
    for noun, wanted, names in (
        ("entity", entity, [name for one in entities for name in (one.name, one.table) if name]),
        ("component", component, [one.component or "" for one in entities]),
    ):
        if wanted is not None and wanted not in names:
            similar = get_close_matches(wanted, list(dict.fromkeys(names)), cutoff=0)
            raise UsageError(
                f"there is no {noun} {wanted!r} in {folder}; the nearest: {', '.join(similar) or 'none'}"
            )
    return [
        one
        for one in entities
        if entity in (None, one.name, one.table) and component in (None, one.component)
    ]
