"""The call graph: its fixtures, and the questions that it answers."""

import json
from itertools import count

import pytest

from tests.graph_text import spell_graph
from tests.support import SHOP, catalog_of, express_app, load_cases, write_files
from unwind_analysis.catalog import Catalog
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.project import Project
from unwind_model.graph import CallGraph
from unwind_server.cli.calls import print_calls, print_impact
from unwind_server.cli.errors import UsageError
from unwind_server.cli.session import Session

CASES = load_cases("graph")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_each_definition_has_exactly_the_expected_edges(case, root):
    assert list(spell_graph(catalog_of(write_files(root, case.files)).graph)) == case.expected


def library(root, language):
    files = next(one.files for one in CASES if one.title == f"libraries: {language}")
    return catalog_of(write_files(root, files)).graph


def callers(graph, name):
    return sorted({link.source.name for one in graph.find(name) for link in graph.callers(one)})


def touched(graph, subject):
    return [(one.route.title, one.how) for one in graph.impact(subject).endpoints]


@pytest.fixture(scope="module")
def shop():
    return catalog_of(SHOP)


@pytest.mark.parametrize(
    ("language", "name", "expected"),
    [
        ("Python", "Store.put", ["Orders.place", "placer.place"]),
        ("Python", "Orders.__init__", ["Orders.make"]),
        ("Python", "Orders.check", ["Orders.place"]),
        ("TypeScript", "Orders.place", ["Orders.placeAll"]),
        ("Ruby", "Audited#audit", ["Shop::Orders#place"]),
        ("Go", "Store.Close", ["Orders.Place"]),
        ("Java", "Store.put", ["Orders.place"]),
        ("Java", "FileStore.put", ["Orders.place"]),
    ],
)
def test_callers(root, language, name, expected):
    assert callers(library(root, language), name) == expected


def test_callers_are_found_under_other_names_and_without_evaluating_the_rest(root):
    files = {f"other{n}.js": "export function idle() { return Math.random(); }" for n in range(20)}
    files |= {
        "price.js": "export default function total() {}\nexport function round() {}",
        "a.js": 'import sum from "./price.js";\nexport function a() { sum(); }',
        "b.js": 'import { round as fix } from "./price.js";\nexport function b() { fix(); }',
        "c.js": "export function c(money) { money.round(); }\nexport function d() { Math.round(1); }",
    }
    project = Project(write_files(root, files))
    graph = Catalog(project.analyse(), project.details).graph
    assert (callers(graph, "total"), callers(graph, "round")) == (["a"], ["b"])
    assert [one.source.name for one in graph.possible_callers(*graph.find("round"))] == ["c"]
    assert project.work["surveys"] < 12


def test_an_edit_gives_the_edges_of_a_fresh_scan_and_keeps_the_others(root):
    text = "def a():\n    assert b()\n\ndef b():\n    return len([])\n\ndef c():\n    return str(1)\n"
    project = Project(write_files(root, {"m.py": text}))
    list(spell_graph(Catalog(project.analyse(), project.details).graph))
    before = project.work["surveys"]
    write_files(root, {"m.py": text.replace("assert b()", "# moved\n    assert c()")})
    project.workspace.refresh(["m.py"])
    edited = list(spell_graph(Catalog(project.analyse(), project.details).graph))
    assert edited == list(spell_graph(catalog_of(root).graph)) and "  3 calls c" in edited
    assert project.work["surveys"] == before + 1


def test_a_cancelled_question_can_be_asked_again(root):
    graph, polls = library(root, "Python"), count()
    graph.details.is_cancelled = lambda: next(polls) > 8
    with pytest.raises(CancelledError):
        callers(graph, "Store.put")
    graph.details.is_cancelled = lambda: False
    assert callers(graph, "Store.put") == ["Orders.place", "placer.place"]


def test_impact_of_a_function_a_file_and_an_entity(shop):
    graph, orders = shop.graph, next(one for one in shop.entities if one.table == "orders")
    assert touched(graph, *graph.find("findOrder")) == [
        ("GET /api/orders/{id}", "calls"),
        ("POST /api/orders/{id}/pay", "calls"),
    ]
    assert ("GET /api/orders", "mentions") in touched(graph, "src/db/client.ts")
    assert ("GET /api/orders", "declares") in touched(graph, "src/config.ts")
    assert "GET /health" not in dict(touched(graph, "src/db/schema.ts"))
    readers, writers, is_complete = graph.users_of(orders)
    assert [one.route.title for one in writers] == ["POST /api/orders", "POST /api/orders/{id}/pay"]
    assert [one.name for one in readers[1].path] == ["getOrder", "findOrder"] and is_complete


def test_impact_goes_deeper_than_a_flow_and_says_when_it_has_stopped(root):
    chain = [f"function f{n}() {{ return f{n + 1}(); }}" for n in range(9)]
    routes = ['app.get("/a", (req, res) => res.json(f0()));', 'app.get("/b", (req, res) => res.end());']
    graph = catalog_of(write_files(root, {"app.js": express_app(*chain, *routes, "function f9() {}")})).graph
    (last,) = graph.find("f9")
    assert graph.impact(last, limit=0) == ([], False)
    ((route, path, _),), is_complete = graph.impact(last, limit=None)
    assert (route.title, len(path), is_complete) == ("GET /a", 10, True)


def test_the_commands_print_text_json_and_mermaid(capsysbinary, monkeypatch, shop):
    monkeypatch.setitem(print_calls.__globals__, "analyse", lambda _: Session(shop, []))

    def printed():
        return capsysbinary.readouterr().out.decode()

    print_calls("findOrder", SHOP, "text", is_upward=True)
    assert "\n  called by getOrder  src/routes/orders.ts:36\n" in printed()
    print_calls(str(SHOP), None, "json", is_upward=False)
    graph = CallGraph.model_validate_json(printed())
    assert {one.source for one in graph.edges} <= {one.id for one in graph.nodes}
    assert ("writes", "table:src/db/schema.ts:orders") in {(one.kind, one.target) for one in graph.edges}
    print_calls("payOrder", SHOP, "mermaid", is_upward=False)
    assert '[("orders")]' in printed()
    print_impact("orders", SHOP, as_json=True)
    assert json.loads(printed())[0]["endpoints"][0]["path"] == ["function:src/routes/orders.ts:createOrder"]
    with pytest.raises(UsageError, match=r"nothing is named 'findOrdr' in .*; the nearest: findOrder"):
        print_impact("findOrdr", SHOP, as_json=False)
