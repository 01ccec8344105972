"""Print a project's edges in the form of the fixtures: `python -m tests.graph_text DIR [WORD]`."""

import sys
from pathlib import Path

from tests.support import catalog_of
from unwind_analysis.evaluate.machine import Machine


def spell_link(link):
    mark = f" ({link.resolution})" * (link.resolution != "project")
    return f"  {link.line} {link.kind} {f'field {link.field}' if link.field else link.name}{mark}"


def spell_graph(graph, word=""):
    for one in graph.definitions:
        links = graph.edges_of(one) if word in one.id else []
        if links or (one.kind != "module" and word in one.id):
            yield f"{one.kind} {one.name}"
            yield from map(spell_link, links)


if __name__ == "__main__":
    Machine.strict = True
    print(*spell_graph(catalog_of(Path(sys.argv[1])).graph, *sys.argv[2:3]), sep="\n")
