"""Mermaid's own parser reads every kind of diagram. To add a kind, add a function to `SOURCES`."""

import json
import os
import subprocess
from typing import get_args

import pytest

from tests.flow_text import flows_of
from tests.support import ROOT, SHOP, catalog_of, load_cases, write_files
from tests.test_report import diagrams_in, large_library
from unwind_analysis.diagrams import entity_diagrams, lifecycle_diagrams
from unwind_analysis.narration.sequence import flow_diagram
from unwind_analysis.report import report_pages
from unwind_analysis.report.charts import Box, Shape, Tie, chart_of
from unwind_analysis.report.link_chart import draw_links
from unwind_analysis.storing import Storer
from unwind_model.flows import Flow, Step, StepKind

EXTENSION = ROOT / "editors" / "vscode"
HOSTILE = [
    *("a\"b'c", "a; b", "# c #35;", "%% c", '%%{init: {"theme": "dark"}}%%', "end", "a\nend\r\nb\u2028c"),
    *(
        "<b>x</b><br/>",
        "a->>b: c",
        "$$x$$",
        'x@{ "type": "no" }',
        "wrap: x",
        "style a:#f;",
        "```",
        "\\",
        " ",
        "é😀",
    ),
]


def hostile_flow(text):
    texts = dict.fromkeys(("name", "expression", "result", "status", "file"), text)
    leaves = [
        Step(kind=kind, target=f"method:{text}:{text}", values={text: text}, line=1, **texts)
        for kind in get_args(StepKind)
    ]
    method = Step(kind="call", name=f"{text}.{text}", target=f"method:a:{text}.{text}")
    block = Step(kind="condition", steps=leaves, otherwise=[method], **texts)
    return Flow(id="endpoint:a:b", title=text, depth=5, steps=[Step(kind="handler", steps=[block], **texts)])


def large_flow():
    def service(n, level):
        write = Step(kind="write", name=f"table{n % 9}", action="update")
        steps = [Step(kind="compute", result="x", expression="1"), write]
        steps += [service(n * 4 + more, level - 1) for more in range(4 * bool(level))]
        guarded = Step(kind="condition", expression=f"x > {n}", steps=steps)
        return Step(kind="call", name=f"Service{n}.run", target=f"method:a:Service{n}.run", steps=[guarded])

    handler = Step(kind="handler", steps=[service(1, 4), Step(kind="respond", status="200")])
    return Flow(id="endpoint:a:GET /", title="GET /", depth=5, steps=[handler])


def flow_diagrams(folder):
    flows = [large_flow(), Flow(id="function:a:b", title="b", depth=5, steps=[]), *map(hostile_flow, HOSTILE)]
    for number, case in enumerate(load_cases("flows")):
        flows += flows_of(write_files(folder / str(number), case.files))
    return [flow_diagram(flow, is_numbered=is_numbered) for flow in flows for is_numbered in (False, True)]


def domain_diagrams(folder):
    entities, _ = Storer(catalog_of(SHOP)).domain()
    return [*entity_diagrams(entities, entities), *lifecycle_diagrams(entities)]


def report_diagrams(folder):
    diagrams = []
    for root in (SHOP, write_files(folder, large_library())):
        for name, page in report_pages(catalog_of(root), ".").items():
            diagrams += ((f"{name} of {root.name}", source) for source in diagrams_in(page))
    for text in (*HOSTILE, "", "a|b", "x" * 99):
        ties = [Tie([Box("a")], [Box(text, shape)], text) for shape in get_args(Shape)]
        diagrams.append((f"chart of {text}", chart_of(ties).source))
    return diagrams


def call_diagrams(folder):
    graph = catalog_of(SHOP).graph
    own = [(one.id, draw_links(graph.edges_of(one), [one])) for one in graph.definitions]
    return [("all calls", draw_links(graph.edges)), *own]


# Each is given an empty folder, and returns pairs of a title and a source.
SOURCES = [flow_diagrams, report_diagrams, call_diagrams, domain_diagrams]


def test_mermaid_reads_every_diagram(tmp_path):
    if not (EXTENSION / "node_modules" / "mermaid").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Mermaid: run make libraries")
    diagrams = [one for source in SOURCES for one in source(tmp_path / source.__name__)]
    broken = ("broken", "sequenceDiagram\n  a->>b: x; y z\n")
    done = subprocess.run(
        ["node", EXTENSION / "test" / "parseDiagrams.mjs"],
        input=json.dumps([*diagrams, broken]),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    complaints = json.loads(done.stdout)
    assert complaints.pop("broken") and not complaints
