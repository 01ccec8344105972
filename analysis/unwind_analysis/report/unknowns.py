"""The page on what the other pages may be missing."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from unwind_analysis.gaps import gaps_of
from unwind_analysis.graph.links import Link
from unwind_analysis.markdown import cell
from unwind_analysis.report.charts import fenced
from unwind_analysis.report.material import Material
from unwind_analysis.report.tables import listed, section, sentence, table
from unwind_analysis.report.touches import CUT_SHORT, Actor
from unwind_analysis.shapes.contract import UNKNOWN_STATUS

_MOST_RANKED = 20
_ENDS = {"project": "To the project", "library": "To libraries", "unresolved": "Unresolved"}


def blocks(material: Material) -> Iterator[str]:
    unresolved = [one for one in material.links if one.kind == "calls" and one.resolution == "unresolved"]
    found = [
        *section("Routes and files", _routes(material)),
        *section("Endpoints", *_endpoints(material)),
        *section("Unresolved calls", *_calls(material, unresolved) if unresolved else ()),
    ]
    yield (
        "What Unwind could not work out is listed here. It may well exist." if found else "No gap was found."
    )
    yield from found


def _routes(material: Material) -> str:
    damaged = filter(material.catalog.details.has_syntax_error, material.graph.paths)
    rows = (
        (one.kind, cell(one.subject), sentence(one.reason), material.place(one.file, one.line))
        for one in gaps_of(material.analysis, damaged)
    )
    return table(("Kind", "What", "Why", "Where"), rows)


def _endpoints(material: Material) -> Iterator[str]:
    lacking = defaultdict(list)
    for actor in material.actors:
        for gap in dict.fromkeys(_gaps_in(material, actor)):
            lacking[gap].append(material.link(actor.title, actor.file, actor.line))
    ranked = sorted(lacking.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    rows = ((gap, f"{len(own)} of {len(material.actors)}", listed(own)) for gap, own in ranked)
    yield table(("Gap", "Endpoints", "Among them"), rows)


def _gaps_in(material: Material, actor: Actor) -> Iterator[str]:
    if actor.route is None:
        return
    contract = material.catalog.contract(actor.route)
    if contract.auth == "unknown":
        yield "Whether it needs credentials is not known"
    if contract.partial:
        yield "It may take more inputs than were found"
    if not contract.responses or any(one.status == UNKNOWN_STATUS for one in contract.responses):
        yield "A response's status is not known"
    for step in actor.steps:
        if step.kind in ("read", "write") and not step.target:
            yield f"It {step.kind}s what is no known entity"
        if step.ending and step.ending in CUT_SHORT:
            yield f"Its flow stops at {CUT_SHORT[step.ending]}"


def _calls(material: Material, unresolved: list[Link]) -> Iterator[str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for one in material.links:
        if one.kind == "calls":
            counts[material.components.of(one.source.at.path)][one.resolution] += 1
    yield "Such a call may lead to the project's own code, which the call graph then lacks."
    whole = sum(counts.values(), Counter[str]())
    yield fenced("pie showData\n" + "".join(f'  "{title}" : {whole[key]}\n' for key, title in _ENDS.items()))
    rows = (
        (
            cell(name),
            own["project"],
            own["library"],
            own["unresolved"],
            f"{own['unresolved'] / own.total():.0%}",
        )
        for name, own in sorted(counts.items())
    )
    yield table(("Component", *_ENDS.values(), "Share"), rows)
    by_name = defaultdict(list)
    for one in unresolved:
        by_name[one.name].append(one)
    ranked = sorted(by_name.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    commonest = (
        (cell(name), len(own), material.place(own[0].span.path, own[0].line)) for name, own in ranked
    )
    yield table(("Call", "Times", "First at"), commonest, _MOST_RANKED)
