"""`unwind flow`, and a flow's Markdown and diagram."""

import json
import re

import pytest

from tests.support import SHOP, catalog_of, express_app, run_unwind, write_files
from tests.test_mermaid import HOSTILE, hostile_flow, large_flow
from unwind_analysis.narration.choosing import ChoiceError, choose_start, flow_of
from unwind_analysis.narration.folding import MOST_DRAWN
from unwind_analysis.narration.outline import outline_of
from unwind_analysis.narration.prose import flow_markdown
from unwind_analysis.narration.sequence import flow_diagram
from unwind_model.flows import Flow, Step


@pytest.fixture(scope="module")
def shop():
    return catalog_of(SHOP)


def test_markdown_sums_up_and_then_lists_each_step_with_its_place(shop):
    text = flow_markdown(flow_of(shop, choose_start(shop, "POST http://localhost:3000/api/orders/7/pay?x=1")))
    assert text.startswith(
        "# `POST /api/orders/{id}/pay`\n\n- Responds: 200, 400, 401, 409\n- Reads: `orders`\n"
    )
    assert "- Writes: `orders` (update)\n" in text
    assert (
        '\n   2. If `order.status != "pending"` — `src/routes/orders.ts:46`\n      1. Respond 409 Conflict'
        in text
    )


def test_a_diagram_has_the_parties_in_order_and_numbers_that_match_the_outline(shop):
    flow = flow_of(shop, choose_start(shop, "POST /api/orders"))
    source = flow_diagram(flow, is_numbered=True).source
    assert re.findall(r" as (.*)", source) == [
        "Client",
        "Guards, middleware",
        "createOrder",
        "products",
        "orders",
    ]
    (number,) = re.findall(r": (\d+)\. Create orders", source)
    assert outline_of(flow)[int(number) - 1].step.kind == "write"


def test_a_large_diagram_is_folded_and_keeps_every_effect():
    source = flow_diagram(large_flow()).source
    assert source.count("->>") <= MOST_DRAWN and source.count("participant") <= 11
    assert all(f"Update table{n}" in source for n in range(9)) and "200 OK" in source
    assert "some of these" in source and "steps are drawn" in source


@pytest.mark.parametrize("text", HOSTILE)
def test_a_project_s_text_stays_text(text):
    flow = hostile_flow(text)
    assert not re.search(r"[<`$%]|(?<!\d);", flow_diagram(flow).source)
    lines = flow_markdown(flow).splitlines()
    assert all(re.match(r"$|# |- | *\d+\. ", line) for line in lines)
    assert not any(re.search("[<`]", re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", line)) for line in lines)


def test_the_tenth_item_s_steps_are_still_nested():
    steps = [Step(kind="transaction", steps=[Step(kind="read")])] * 10
    text = flow_markdown(Flow(id="x", title="x", depth=5, steps=steps))
    assert text.endswith("\n10. In one transaction\n    1. Read an unknown entity\n")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("/api/orders", "Give one of: GET /api/orders, POST /api/orders"),
        ("POST /api/order", "Similar: POST /api/orders"),
        ("PUT /health", "Similar: GET /health"),
        ("findOrdr", "Similar: findOrder"),
        ("", "neither a route nor a function"),
    ],
)
def test_a_name_that_fits_none_or_several_gets_suggestions(name, advice, shop):
    with pytest.raises(ChoiceError, match=advice):
        choose_start(shop, name)


def test_a_service_or_a_file_settles_a_shared_name(root):
    app = express_app("function ping(req, res) { res.end(); }", 'app.get("/ping", ping);', "app.listen(1);")
    files = {f"{name}/package.json": json.dumps({"name": name}) for name in "ab"}
    catalog = catalog_of(write_files(root, files | {"a/app.js": app, "b/app.js": app}))
    for name, advice in (("GET /ping", "Name one of: a, b"), ("ping", r"a/app\.js:ping, b/app\.js:ping")):
        with pytest.raises(ChoiceError, match=advice):
            choose_start(catalog, name)
    assert choose_start(catalog, "GET /ping", "b").file == "b/app.js"
    assert choose_start(catalog, "ping", "b") == choose_start(catalog, "b/app.js:ping")


def test_the_command_prints_json_and_exits_2_on_an_unknown_name():
    flow = Flow.model_validate_json(
        run_unwind("flow", "findOrder", SHOP, "--format=json", "--depth=2").stdout
    )
    assert (flow.depth, [step.table for step in flow.walk() if step.kind == "read"]) == (2, ["orders"])
    wrong = run_unwind("flow", "GET /nothing", SHOP)
    assert (wrong.returncode, wrong.stdout) == (2, "") and "is not a known endpoint" in wrong.stderr
