"""The lens and its flow."""

from pathlib import Path

from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import Editor
from unwind_server.lsp import uris

PAY = "POST /api/orders/{id}/pay"


async def starts(editor, needle, name=ORDERS):
    place = {"uri": editor.uri(name), "position": editor.position(name, needle)}
    return await editor.client.protocol.send_request_async("unwind/flowsAt", place)


async def steps(editor, start):
    flow = await editor.client.protocol.send_request_async("unwind/flow", start)
    return flow and {"".join(row.phrase): row for row in flow.steps}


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
    await editor.start()
    try:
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
