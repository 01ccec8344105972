"""The lens and its flow, the call hierarchy, and who reads and writes an entity."""

import asyncio
import re
from pathlib import Path

from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import TIMEOUT, Editor
from unwind_server.lsp import uris

PAY = "POST /api/orders/{id}/pay"
SCHEMA = "src/db/schema.ts"


async def starts(editor, needle, name=ORDERS):
    place = {"uri": editor.uri(name), "position": editor.position(name, needle)}
    return await editor.client.protocol.send_request_async("unwind/flowsAt", place)


async def steps(editor, start):
    flow = await editor.client.protocol.send_request_async("unwind/flow", start)
    return flow and {"".join(row.phrase): row for row in flow.steps}


async def prepare(editor, name, needle):
    params = types.CallHierarchyPrepareParams(editor.document(name), editor.position(name, needle))
    (item,) = await editor.client.text_document_prepare_call_hierarchy_async(params) or [None]
    return item


async def callers(editor, item):
    params = types.CallHierarchyIncomingCallsParams(item)
    return {one.from_.name: one for one in await editor.client.call_hierarchy_incoming_calls_async(params)}


async def callees(editor, item):
    params = types.CallHierarchyOutgoingCallsParams(item)
    return {one.to.name: one.to for one in await editor.client.call_hierarchy_outgoing_calls_async(params)}


async def test_calls_lead_up_to_endpoints_and_down_to_entities(editor):
    inline = 'ordersRouter.put("/:id", async (req, res) => res.json(await findOrder(req)));\n'
    editor.replace(ORDERS, "async function listOrders", f"{inline}async function listOrders")
    find = await prepare(editor, ORDERS, "findOrder(req: Request")
    assert (
        await prepare(editor, ORDERS, "findOrder(req);")
        == find
        == await prepare(editor, ORDERS, "return order")
    )
    assert await prepare(editor, ORDERS, "import { z }") is None

    editor.replace(ORDERS, "import { z }", "\nimport { z }")
    above = await callers(editor, find)
    assert set(above) == {"getOrder", "payOrder", "PUT /api/orders/{id}"}
    assert [editor.selected(ORDERS, one) for call in above.values() for one in call.from_ranges] == [
        "findOrder"
    ] * 3
    (route,) = (call.from_ for call in (await callers(editor, above["payOrder"].from_)).values())
    assert (route.name, editor.shown(route.uri, route.selection_range)) == (PAY, (ORDERS, '"/:id/pay"'))
    assert await callers(editor, route) == {}

    assert list(await callees(editor, above["PUT /api/orders/{id}"].from_)) == ["findOrder"]
    below = await callees(editor, (await callees(editor, route))["payOrder"])
    assert set(below) == {"findOrder", "orders"}
    users = await callers(editor, await prepare(editor, SCHEMA, "orders = sqlite"))
    assert users[PAY].from_.detail == f"writes, reads · {ORDERS}" and len(users) == 5

    editor.replace(ORDERS, inline, "")
    async with asyncio.timeout(TIMEOUT):
        while "still being worked out" in (hover := await editor.hover(SCHEMA, "orders = sqlite")):
            await asyncio.sleep(0.7)
    written, read = (re.findall(r"`(.+?)`", line) for line in re.findall(r"- (?:Written|Read) by .*", hover))
    assert (written, read) == (["POST /api/orders", PAY], ["GET /api/orders", "GET /api/orders/{id}", PAY])


async def test_a_flow_is_found_by_its_place_and_follows_edits(editor):
    (pay,) = await starts(editor, '"/:id/pay"')
    assert pay["title"] == PAY and await starts(editor, "const [paid]") == [pay]
    assert [one["title"] for one in await starts(editor, "return order;")] == ["findOrder"]
    assert await starts(editor, "import { z }") == []
    (inline,) = await starts(editor, "res.json(product)", "src/routes/products.ts")
    assert inline["title"] == "GET /api/products/{id}"

    editor.replace(ORDERS, "async function payOrder", "\n\nasync function payOrder")
    rows = await steps(editor, pay)
    (write,) = (row for row in rows.values() if row.kind == "write")
    at = editor.position(ORDERS, "const [paid]")
    assert (write.location.range.start.line, write.location.range.start.character) == (at.line, 2)
    assert write.place == f"{ORDERS}:{at.line + 1}"

    editor.configure(flowDepth=0)
    assert any("deeper than this flow goes" in text for text in await steps(editor, pay))
    editor.replace(ORDERS, "/:id/pay", "/:id/settle")
    assert await steps(editor, pay) is None


async def test_any_editor_gets_markdown_from_the_lens_and_no_file_is_left(shop):
    editor = Editor(shop, "utf-16")
    await editor.start(options={"callHierarchy": False})
    try:
        assert not editor.server.capabilities.call_hierarchy_provider
        text = await editor.run((await editor.lenses(ORDERS))[-1].command)
        assert (
            text.startswith(f"# `{PAY}`") and f"({editor.uri(ORDERS)}#L50)" in text and "```mermaid" in text
        )
        shown = Path(uris.to_path(editor.client.shown_documents[-1].uri))
        assert shown.read_text() == text and not shown.is_relative_to(shop)

        nowhere = [editor.uri(ORDERS), types.Position(0, 0)]
        assert await editor.run(types.Command(title="", command="unwind.openFlow", arguments=nowhere)) is None
        assert "no route or function" in editor.client.messages[-1].message
    finally:
        await editor.stop()
    assert not shown.parent.exists()
