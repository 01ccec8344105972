"""The page on where data goes: what each endpoint reads, writes, queues, emits and requests."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from unwind_analysis.markdown import cell, code
from unwind_analysis.report.charts import Box, Chart, Shape, Tie, chart_blocks, chart_of
from unwind_analysis.report.material import Material
from unwind_analysis.report.tables import listed, named, section, table
from unwind_analysis.report.touches import CUT_SHORT, Actor, shared_steps, subject_of, without
from unwind_model.flows import Step, StepKind

_MOST_GROUPS_DRAWN = 40
# What the step's subject is, all of its like together, and their shape.
_KINDS: dict[StepKind, tuple[str, str, Shape]] = {
    "read": ("Reads", "Other data", "store"),
    "write": ("Writes", "Other data", "store"),
    "job": ("Jobs", "Jobs", "message"),
    "event": ("Events", "Events", "message"),
    "http": ("Requests to", "Other hosts", "outside"),
}
_LEGEND = (
    "Data follows the arrows. A solid one is a write or something sent, and a dotted one a read of "
    "what is not also written."
)


def blocks(material: Material) -> Iterator[str]:
    shared = shared_steps(material.actors)
    actors = [one for actor in material.actors if (one := without(actor, shared)).touches(*_KINDS)]
    noun = "Endpoint" if any(one.route for one in material.actors) else "Function"
    if not actors and not shared:
        yield f"No {noun.lower()} was found to read or write an entity, or to send anything."
    else:
        yield _LEGEND + f" `unwind flow` gives one {noun.lower()}'s steps in order."
    if cut := sum(any(step.ending in CUT_SHORT for step in one.steps) for one in material.actors):
        yield f"There may be more: {cut} of {len(material.actors)} flows have [gaps](gaps.md)."
    folded = f"Folded by {{}}. Each arrow counts {noun.lower()}s."
    group = "resource" if noun == "Endpoint" else "file"
    captions = ["", *map(folded.format, (group, group, "component"))]
    whole = _chart(material, actors)
    yield from chart_blocks(whole, captions)
    yield from section("Shared guards and middleware", *_shared(material, shared.values()))
    yield from section("Entities", _entities(material, actors))
    yield from section("Settings", _settings(material))
    if not whole or not whole.level:
        yield from section(f"{noun}s", _actors(material, noun, actors))
        return
    groups = defaultdict(list)
    for one in actors:
        groups[one.group].append(one)
    drawn = sorted(groups, key=lambda name: -len(groups[name]))[:_MOST_GROUPS_DRAWN]
    for name, own in sorted(groups.items()):
        chart = _chart(material, own, levels=3) if name in drawn and len(own) > 1 else None
        yield from section(code(name), *chart_blocks(chart, captions), _actors(material, noun, own))


def _chart(material: Material, actors: Sequence[Actor], levels: int = 4) -> Chart | None:
    homes = {one.id: one.component for one in material.entities}
    # One box for all the data would say nothing.
    if len({homes[step.target] for one in actors for step in one.steps if step.target in homes}) < 2:
        homes = {one.id: one.name for one in material.entities}
    ties = []
    for number, actor in enumerate(actors):
        group = Box(actor.group, "entry")
        mine = (Box(actor.title, "entry", actor.file), group, group, Box(material.components.of(actor.file)))
        for step in actor.touches(*_KINDS):
            _, together, shape = _KINDS[step.kind]
            home = Box(homes.get(step.target or "") or together, shape)
            subject = Box(name, shape, step.target or together) if (name := subject_of(step)) else home
            ends = mine[:levels], (subject, subject, home, home)[:levels]
            is_read = step.kind == "read"
            ties.append(Tie(*(ends[::-1] if is_read else ends), is_dotted=is_read, unit=number))
    return chart_of(ties)


def _actors(material: Material, noun: str, actors: Sequence[Actor]) -> str:
    rows = (
        (_link(material, one), *(listed(map(_subject, one.touches(kind))) for kind in _KINDS))
        for one in actors
    )
    return table((noun, *(heading for heading, _, _ in _KINDS.values())), rows)


def _shared(material: Material, shared: Collection[list[Step]]) -> Iterator[str]:
    if shared:
        yield "So many endpoints do this before their handlers that the rest of this page leaves it out."
    rows = (
        (
            _KINDS[step.kind][0],
            _subject(step),
            1 + len(more),
            step.file and material.place(step.file, step.line),
        )
        for step, *more in shared
    )
    yield table(("Step", "Subject", "Endpoints", "Where"), rows)


def _entities(material: Material, actors: Sequence[Actor]) -> str:
    users = defaultdict(list)
    for actor in actors:
        for step in actor.touches("read", "write"):
            users[step.target, step.kind].append(actor.title)
    rows = (
        (
            material.link(one.name, place.file or "", place.line),
            named(users[one.id, "write"]),
            named(users[one.id, "read"]),
        )
        for one in sorted(material.entities, key=lambda one: (-len(users[one.id, "write"]), one.name))
        for place in one.provenance[:1]
        if users[one.id, "write"] or users[one.id, "read"]
    )
    return table(("Entity", "Written by", "Read by"), rows)


def _settings(material: Material) -> str:
    readers: defaultdict[str, list[Step]] = defaultdict(list)
    for actor in material.actors:
        for step in actor.touches("config"):
            readers[step.name or ""].append(step)
    rows = (
        (cell(name), len(own), listed(material.place(one.file, one.line) for one in own if one.file))
        for name, own in sorted(readers.items())
        if name
    )
    return table(("Key", "Endpoints", "Read at"), rows)


def _link(material: Material, actor: Actor) -> str:
    return material.link(actor.title, actor.file, actor.line)


def _subject(step: Step) -> str:
    return cell(name) if (name := subject_of(step)) else "unknown"
