"""The page on which code needs which, and which libraries."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from unwind_analysis.evaluate.values import Library
from unwind_analysis.markdown import cell
from unwind_analysis.report.charts import Box, Tie, chart_blocks, chart_of
from unwind_analysis.report.material import Material
from unwind_analysis.report.tables import listed, named, section, table

_MOST_BASES = 20

# A file, and a file that it needs or, with a closing slash, a package's folder.
_Need = tuple[str, str]


def blocks(material: Material) -> Iterator[str]:
    needs: set[_Need] = set()
    importers = defaultdict(set)
    for path in material.graph.paths:
        for origin in material.catalog.details.imports(path):
            if isinstance(origin, Library):
                importers[origin.path].add(path)
            elif origin in material.sizes or origin.endswith("/"):
                needs.add((path, origin))
    # Ruby, and the files of one package in Go and Java, need no imports.
    for link in material.links:
        source, target = link.source.at.path, link.target or link.entity
        if target and target.at.path in material.sizes and (source, _folder(target.at.path)) not in needs:
            needs.add((source, target.at.path))
    ordered = sorted((source, target) for source, target in needs if source != target)
    if ordered:
        yield "A file depends on what it imports, calls, inherits from or includes, and on its entities."
    else:
        yield "No file was found to depend on another."
    yield from _chart(material, ordered)
    yield from _between_components(material, ordered)
    yield from section("Base classes and mixins", _bases(material))
    yield from section("Libraries", _libraries(material, importers))


def _chart(material: Material, needs: list[_Need]) -> list[str]:
    # A package's folder cannot stand beside its own files.
    first = int(any(target.endswith("/") for _, target in needs))

    def end(path: str) -> tuple[Box, ...]:
        return (Box(path), Box(_folder(path)), Box(material.components.of(path)))[first:]

    folded = "Folded by {}. Each arrow counts the dependencies of files."
    captions = ["Each arrow points to what is needed.", folded.format("folder"), folded.format("component")]
    chart = chart_of([Tie(end(source), end(target)) for source, target in needs], is_counted=bool(first))
    return chart_blocks(chart, captions[first:])


def _between_components(material: Material, needs: list[_Need]) -> Iterator[str]:
    pairs: defaultdict[tuple[str, str], list[_Need]] = defaultdict(list)
    for source, target in needs:
        if (mine := material.components.of(source)) != (theirs := material.components.of(target)):
            pairs[mine, theirs].append((source, target))
    ranked = sorted(pairs, key=lambda pair: (-len(pairs[pair]), pair))

    def partners(name: str, side: int) -> str:
        return ", ".join(f"{cell(one[1 - side])} {len(pairs[one])}" for one in ranked if one[side] == name)

    rows = ((cell(name), partners(name, 0)) for name in sorted({source for source, _ in pairs}))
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


def _folder(path: str) -> str:
    return f"{posixpath.dirname(path) or '.'}/"
