"""The page on what there is: services, components and entities, and what lies around them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from unwind_analysis.diagrams import entity_diagram, lifecycle_diagrams, relationships_of
from unwind_analysis.facts import Service
from unwind_analysis.markdown import cell, code, escape
from unwind_analysis.report.charts import Box, Shape, Tie, chart_blocks, chart_of, fenced
from unwind_analysis.report.material import Material
from unwind_analysis.report.tables import named, section, table
from unwind_analysis.report.touches import subject_of
from unwind_model.spec import Entity

_MOST_ENTITIES_DRAWN = 12
_AROUND: dict[str, tuple[str, Shape, str]] = {
    "read": ("Stored data", "store", "reads"),
    "write": ("Stored data", "store", "writes"),
    "job": ("Jobs", "message", "queues"),
    "event": ("Events", "message", "emits"),
    "http": ("Other hosts", "outside", "calls"),
}


def blocks(material: Material) -> Iterator[str]:
    if not material.graph.paths:
        yield "No source file was found in a language that Unwind reads."
    yield from section("Services", *_services(material))
    yield from section("Components", *_components(material))
    yield from section("Entities", *_entities(material))


def _services(material: Material) -> Iterator[str]:
    ties: list[Tie] = []
    sizes: Counter[str] = Counter()
    for number, actor in enumerate(material.actors):
        if actor.route:
            sizes[actor.route.service] += 1
            service = (Box(actor.route.service),) * 2
            ties.append(Tie((Box("Clients", "entry"),) * 2, service))
            for step in actor.touches("read", "write", "job", "event", "http"):
                label, shape, word = _AROUND[step.kind]
                host = subject_of(step) if step.kind == "http" else None
                ties.append(Tie(service, (Box(host or label, shape), Box(label, shape)), word, unit=number))
    yield from chart_blocks(chart_of(ties, is_counted=True), ["Each arrow counts endpoints."] * 2)
    rows = (
        (
            cell(one.name),
            cell(one.root),
            escape(", ".join(one.frameworks)),
            sizes[one.name],
            _at(material, one),
        )
        for one in material.analysis.routing.services
    )
    yield table(("Service", "Folder", "Frameworks", "Endpoints", "Made at"), rows)


def _at(material: Material, service: Service) -> str:
    return material.place(service.span.path, material.analysis.line(service.span))


def _components(material: Material) -> Iterator[str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    component_of = material.components.of
    for one in material.graph.definitions:
        counts[component_of(one.at.path)]["function" if one.is_function else one.kind] += 1
    served = [("endpoint", one.file) for one in material.actors if one.route]
    for kind, path in (*served, *(("entity", one.at.path) for one in material.catalog.entities)):
        if path in material.sizes:
            counts[component_of(path)][kind] += 1
    ties = [
        Tie([Box(component_of(source))], [Box(component_of(target))]) for source, target in material.needs.own
    ]
    caption = "Each arrow counts the [dependencies](dependencies.md) of one component's files on another's."
    yield from chart_blocks(chart_of(ties, is_counted=True), [caption])
    folders = {component_of(path): material.components.folder_of(path) or "." for path in material.sizes}
    kinds = ("module", "class", "function", "endpoint", "entity")
    rows = (
        (cell(name), material.link(folder, folder), *(counts[name][kind] or None for kind in kinds))
        for name, folder in sorted(folders.items(), key=lambda pair: pair[1])
    )
    yield table(("Component", "Folder", "Files", "Classes", "Functions", "Endpoints", "Entities"), rows)


def _entities(material: Material) -> Iterator[str]:
    every, groups = material.entities, defaultdict(list)
    for one in every:
        groups[one.component or ""].append(one)
    if len(every) > _MOST_ENTITIES_DRAWN:
        captions = ["Each arrow is a reference.", "Folded by component. Each arrow counts references."]
        yield from chart_blocks(chart_of(_references(every)), captions)
        rows = (
            (cell(name), len(own), named(one.name for one in own)) for name, own in sorted(groups.items())
        )
        yield table(("Component of the data", "Entities", "Among them"), rows)
        yield "`unwind graph --component NAME` draws one with its fields and lifecycles."
    elif every:
        yield fenced(entity_diagram("Entities", every, every).source)
        for title, source in lifecycle_diagrams(every):
            yield from section(f"Lifecycle of {code(title)}", fenced(source), level=3)


def _references(entities: list[Entity]) -> list[Tie]:
    def end(entity: Entity) -> tuple[Box, Box]:
        return Box(entity.name, "store", entity.id), Box(entity.component or "", "store")

    return [Tie(end(source), end(target)) for source, _, target in relationships_of(entities)]
