"""`unwind mcp`. The SDK's own client drives the real process, and the finer points are asked in this one."""

import asyncio
import json
import queue
import shutil

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support import SHOP, UNWIND, catalog_of, express_app, write_files
from unwind_server.mcp import QUESTIONS
from unwind_server.mcp.live import LiveProject, QuestionError, State
from unwind_server.mcp.paging import MOST_CHARACTERS, compact

ORDERS = "src/routes/orders.ts"


def titles(answer):
    return [f"{one['method']} {one['path']}" for one in answer["endpoints"]]


class Agent:
    def __init__(self, client):
        self.client = client

    async def ask(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


async def read_the_shop(agent):
    assert [one["frameworks"] for one in (await agent.ask("get_overview"))["services"]] == [["express"]]
    pages = [await agent.ask("list_endpoints", limit=3)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await agent.ask("list_endpoints", limit=3, cursor=cursor))
    assert len(pages) > 1
    assert [one for page in pages for one in titles(page)] == titles(await agent.ask("list_endpoints"))

    endpoint = await agent.ask("get_endpoint", endpoint="POST /api/orders")
    assert (endpoint["auth"], "201" in endpoint["responses"]) == ("required", True)
    assert "NewOrder" in [one["name"] for one in (await agent.ask("list_schemas"))["schemas"]]
    schema = await agent.ask("get_schema", name=endpoint["request"]["$ref"])
    assert [one["name"] for one in schema["properties"]] == ["productId", "quantity"]

    (orders,) = (await agent.ask("list_entities", query="order"))["entities"]
    assert "status" in [one["name"] for one in (await agent.ask("get_entity", entity=orders["id"]))["fields"]]
    steps = (await agent.ask("get_flow", start=endpoint["id"]))["steps"]
    assert [(one["kind"], one["table"]) for one in steps if "table" in one] == [
        ("read", "products"),
        ("write", "orders"),
    ]
    impact = await agent.ask("get_impact", symbol="findOrder")
    assert titles(impact) == ["GET /api/orders/{id}", "POST /api/orders/{id}/pay"]
    assert impact["endpoints"][1]["through"] == ["payOrder", "findOrder"]
    users = (await agent.ask("get_impact", entity="orders"))["endpoints"]
    assert {one["path"] for one in users if one["how"] == "writes"} == {"/api/orders", "/api/orders/{id}/pay"}
    (finding,) = (await agent.ask("list_drift", code="missing-endpoint"))["findings"]
    assert finding["path"] == "openapi.yaml" and "DELETE" in finding["message"]


async def edit_the_shop(agent, shop):
    cursor = (await agent.ask("list_endpoints", limit=1))["nextCursor"]
    source = (shop / ORDERS).read_text()
    added = 'ordersRouter.delete("/:id", async (req, res) => { await findOrder(req); res.sendStatus(204); });'
    (shop / ORDERS).write_text(f"{source}{added}\n")
    assert "DELETE /api/orders/{id}" in titles(await agent.ask("get_impact", symbol="findOrder"))
    assert not (await agent.ask("list_drift", code="missing-endpoint"))["findings"]
    assert "stale" in await agent.refusal("list_endpoints", cursor=cursor)

    (shop / "unwind.toml").write_text("ignore = [")
    assert (await agent.refusal("list_endpoints")).startswith("unwind.toml:1: ")
    (shop / "unwind.toml").unlink()
    (shop / ORDERS).unlink()
    assert not (await agent.ask("list_endpoints", query="orders"))["endpoints"]


def test_the_sdks_client_gets_the_live_model(tmp_path):
    shop = shutil.copytree(SHOP, tmp_path / "shop", ignore=shutil.ignore_patterns("node_modules"))

    async def converse():
        server = StdioServerParameters(command=UNWIND, args=["mcp", str(shop)])
        async with Client(server, read_timeout_seconds=120) as client:
            agent, tools = Agent(client), (await client.list_tools()).tools
            assert [one.name for one in tools if one.annotations.read_only_hint] == list(QUESTIONS)
            await read_the_shop(agent)
            assert "list_endpoints takes query" in await agent.refusal("list_endpoints", verb="GET")
            assert "exactly one" in await agent.refusal("get_impact")
            with pytest.raises(MCPError, match="no tool 'nothing'"):
                await client.call_tool("nothing", {})
            await edit_the_shop(agent, shop)

    asyncio.run(converse())


def test_a_cancelled_question_does_not_end_the_analysis(monkeypatch):
    # The thread outlives this test, and must not collect garbage in the middle of a later one.
    monkeypatch.setattr("unwind_server.mcp.live._PAUSE_SECONDS", None)
    project, own = LiveProject(SHOP), queue.SimpleQueue()

    def cancelled_on_the_way(state):
        own.get().cancel()
        return state.entities

    own.put(project.ask(cancelled_on_the_way))
    assert len(project.ask(lambda state: state.entities).result(timeout=60)) == 2


@pytest.fixture(scope="module")
def shop():
    return State(catalog_of(SHOP), "shop")


def ask(state, tool, **arguments):
    return QUESTIONS[tool](**arguments).answer(state)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_endpoint", {"endpoint": "POST /api/order"}, "POST /api/orders"),
        ("get_endpoint", {"endpoint": "createOrder"}, "no endpoint"),
        ("get_schema", {"name": "NewOrdre"}, "NewOrder"),
        ("get_entity", {"entity": "ordres"}, "orders"),
        ("get_flow", {"start": "payOrdre"}, "payOrder"),
        ("get_impact", {"symbol": "findOrdre"}, "findOrder"),
        ("get_impact", {"file": "src/route/orders.ts"}, ORDERS),
        ("list_endpoints", {"service": "shopp"}, "no service"),
        ("list_endpoints", {"file": "src/route"}, "src/routes"),
        ("list_endpoints", {"method": "gett"}, "GET"),
        ("list_endpoints", {"cursor": "é"}, "not a cursor"),
        ("list_drift", {"code": "missing"}, "no code"),
    ],
)
def test_a_wrong_name_is_no_empty_answer(shop, tool, arguments, advice):
    with pytest.raises(QuestionError, match=advice):
        ask(shop, tool, **arguments)


def test_filters_combine_and_a_cursor_belongs_to_them(shop):
    filters = {"method": "post", "file": str(SHOP / ORDERS), "auth": "required"}
    first = ask(shop, "list_endpoints", limit=1, **filters)
    assert (titles(first), first["total"]) == (["POST /api/orders"], 2)
    with pytest.raises(QuestionError, match="another question"):
        ask(shop, "list_endpoints", cursor=first["nextCursor"])


def test_no_page_outgrows_its_limit(root):
    fields = ", ".join(f"field{n}: 1" for n in range(400))
    routes = [f'app.get("/{"a" * 300}{n}", wide);' for n in range(60)]
    source = express_app(f"function wide(req, res) {{ res.json({{{fields}}}); }}", *routes)
    state = State(catalog_of(write_files(root, {"app.js": source})), "wide")
    listed = ask(state, "list_endpoints", limit=200)
    one = ask(state, "get_endpoint", endpoint=listed["endpoints"][0]["id"])
    assert listed["nextCursor"] and one["truncated"]
    assert max(len(compact(listed)), len(compact(one))) <= MOST_CHARACTERS
