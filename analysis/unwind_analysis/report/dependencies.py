"""The page on which code needs which, and which libraries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from unwind_analysis.markdown import cell
from unwind_analysis.report.charts import Box, Tie, chart_blocks, chart_of
from unwind_analysis.report.components import REST
from unwind_analysis.report.material import Material
from unwind_analysis.report.needs import Need, folder_of
from unwind_analysis.report.tables import listed, named, section, table

_MOST_BASES = 20


def blocks(material: Material) -> Iterator[str]:
    needs, libraries = material.needs
    if needs:
        yield "A file depends on what it imports, calls, inherits from or includes, and on its entities."
    else:
        yield "No file was found to depend on another."
    yield from _chart(material, needs)
    yield from _between_components(material, needs)
    yield from section("Base classes and mixins", _bases(material))
    yield from section("Libraries", _libraries(material, libraries))


def _chart(material: Material, needs: list[Need]) -> list[str]:
    # A package's folder cannot stand beside its own files.
    first = int(any(target.endswith("/") for _, target in needs))

    def end(path: str) -> tuple[Box, ...]:
        return (Box(path), Box(folder_of(path)), Box(material.components.of(path)))[first:]

    folded = "Folded by {}. Each arrow counts the dependencies of files."
    captions = ["Each arrow points to what is needed.", folded.format("folder"), folded.format("component")]
    chart = chart_of([Tie(end(source), end(target)) for source, target in needs], is_counted=bool(first))
    return chart_blocks(chart, captions[first:])


def _between_components(material: Material, needs: list[Need]) -> Iterator[str]:
    pairs: defaultdict[tuple[str, str], list[Need]] = defaultdict(list)
    for source, target in needs:
        if (mine := material.components.of(source)) != (theirs := material.components.of(target)):
            pairs[mine, theirs].append((source, target))
    ranked = sorted(pairs, key=lambda pair: (-len(pairs[pair]), pair))

    def partners(name: str) -> str:
        return ", ".join(f"{cell(one[1])} {len(pairs[one])}" for one in ranked if one[0] == name)

    rows = ((cell(name), partners(name)) for name in sorted({source for source, _ in pairs}))
    yield from section("Between components", table(("Component", "Depends on, and how often"), rows))
    # Of two components that need each other, the lighter direction is the one to look at.
    lighter = [one for one in ranked if one[::-1] in pairs and ranked.index(one[::-1]) < ranked.index(one)]
    cycles = (
        (
            *map(cell, one),
            f"{len(pairs[one])} against {len(pairs[one[::-1]])}",
            " → ".join(material.link(path, path) for path in pairs[one][0]),
        )
        for one in lighter
        # What is left of a folder is no unit, so a cycle through it means nothing.
        if not any(name.endswith(REST) for name in one)
    )
    headings = ("Component", "Depends back on", "Dependencies", "For example")
    yield from section("Components that need each other", table(headings, cycles))


def _bases(material: Material) -> str:
    heirs = defaultdict(list)
    for link in material.links:
        if link.kind in ("inherits", "includes") and link.resolution != "unresolved":
            heirs[material.definition(link.target) if link.target else cell(link.name)].append(link.source)
    ranked = sorted(heirs.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    rows = ((base, len(own), listed(map(material.definition, own))) for base, own in ranked)
    return table(("Base", "Classes", "Among them"), rows, _MOST_BASES)


def _libraries(material: Material, importers: dict[str, set[str]]) -> str:
    def users(paths: Iterable[str]) -> str:
        return named(name for name, _ in Counter(map(material.components.of, sorted(paths))).most_common())

    ranked = sorted(importers.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    return table(
        ("Library", "Files", "Imported in"), ((cell(name), len(own), users(own)) for name, own in ranked)
    )
