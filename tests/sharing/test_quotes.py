import json

import pytest

from tests.support import express_app, write_files
from unwind_server.artifacts.policy import refusals
from unwind_server.artifacts.quotes import with_quotes, without_quotes

DOC, REGISTER = "layers/a.md", "gaps/register.json"
PAGE = "# Orders\n\n```js\nsource()\n```\n\nWhy.\n"
APP = express_app(
    'app.post("/pay", (req, res) => { if (req.body.total > 4711) return res.end(); res.json({}); });'
)


@pytest.fixture
def allows_quotes():
    return False


def register(*gaps):
    listed = [
        {"id": name, "evidence": [{"note": "n", "quote": quote} if quote else {"note": "n"}]}
        for name, quote in gaps
    ]
    return json.dumps({"gaps": listed})


@pytest.mark.parametrize(
    "block",
    [
        "```\nsource()\n```",
        "~~~~ python\n```\nsource()\n~~~~",
        "```js\nsource()",
        "    source()\n\n    more()",
        "\tsource()",
        "- item\n\n  ```\n  source()\n  ```\n- next",
        "- item\n\n      source()\n\n  after\n\n    still the item",
        "1. ```\n   source()\n   ```",
        "> quoted\n>\n>     source()",
        "> ```\n> source()\n> ```",
        "<pre>\nsource()\n</pre>",
        "```mermaid js\nsource()\n```",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_block_is_left_out_and_put_back(block, ending):
    page = f"# Title\n\n{block}\n".replace("\n", ending).encode()
    assert [one.code for one in refusals(DOC, page, False)] == ["quoted-code"]
    shared = without_quotes(DOC, page)
    assert b"source" not in shared
    assert not refusals(DOC, shared, False)
    assert with_quotes(DOC, b"New.\n" + shared, page) == (b"New.\n" + page, True)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (DOC, "```mermaid\ngraph TD\n```\n\n- a\n    - nested `name`\n\n      and more\n"),
        ("spec.json", '{"schemas": {"A": {"properties": {"quote": {"type": "string", "default": "x"}}}}}'),
        ("spec.yaml", "operations:\n  - {name: pay, requires: [amount > 0]}\n"),
        ("scenarios/goldens/a.json", '{"quote": "To be"}'),
        (REGISTER, '{"gaps": [{"answers": [{"scenario": {"json": {"quote": 3}}}]}]}'),
    ],
)
def test_what_quotes_no_code_stays_as_it_is(path, text):
    assert without_quotes(path, text.encode()) == text.encode()
    assert not refusals(path, text.encode(), False)


def test_a_yaml_spec_with_steps_is_refused():
    [refusal] = refusals("spec.yaml", b"operations:\n  - steps: [{kind: call}]\n", False)
    assert "save the Spec as spec.json" in refusal.message


def test_quotes_stay_here_through_a_teammates_edits(dana, sam):
    pushed = dana.pushes({DOC: PAGE, REGISTER: register(("g1", "first()"), ("g2", "second()"))})
    assert pushed.count("without its quoted code") == 2
    assert "()" not in dana.on_server(DOC) + dana.on_server(REGISTER)
    assert dana.status() == {}

    sam.does("pull")
    sam.pushes(
        {DOC: sam.reads(DOC) + "Because.\n", REGISTER: register(("g0", None), ("g2", None), ("g1", None))}
    )
    assert dana.runs("pull").err == ""
    assert dana.reads(DOC) == PAGE + "Because.\n"
    assert json.loads(dana.reads(REGISTER)) == json.loads(
        register(("g0", None), ("g2", "second()"), ("g1", "first()"))
    )
    assert dana.status() == {}


def test_quotes_that_have_lost_their_place_are_kept(dana):
    dana.pushes({DOC: PAGE, REGISTER: register(("g1", "first()"))})
    dana.api.push({DOC: None, REGISTER: register()})
    assert dana.runs("pull").err.count("a copy is in") == 2
    assert (dana.reads(f".sync/kept/1/{DOC}"), "first()" in dana.reads(f".sync/kept/1/{REGISTER}")) == (
        PAGE,
        True,
    )


def test_the_rule_can_change(dana, hub):
    dana.pushes({DOC: PAGE})
    for allows in (True, False):
        hub.admin.json("PATCH", dana.api.home, {"allowsQuotes": allows})
        dana.does("pull")
        assert (dana.reads(DOC), dana.status()) == (PAGE, {"ahead": [DOC]})
        dana.does("push")
        assert ("source()" in dana.on_server(DOC)) == allows


def test_a_spec_travels_without_its_steps_and_can_be_scanned_again(dana, sam):
    for one in (dana, sam):
        write_files(one.root, {"app.js": APP})
    save = ("spec", "-o", "docs/unwind/spec.json")
    dana.does(*save)
    dana.does("push")
    assert ("4711" in dana.reads("spec.json"), "4711" in dana.on_server("spec.json")) == (True, False)

    assert "run `unwind spec -o docs/unwind/spec.json`" in sam.runs("pull").err
    sam.does(*save)
    assert (sam.reads("spec.json"), sam.status()) == (dana.reads("spec.json"), {})
    sam.pushes({"spec.json": sam.reads("spec.json").replace('"MUST"', '"SHOULD"')})
    dana.does("pull")
    assert dana.reads("spec.json") == sam.reads("spec.json")
