"""The lens that leads to an endpoint's tests."""

import asyncio

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import TIMEOUT

PAYS = 'it("pays", () => request(app).post("/api/orders/7/pay").expect(200));\n'


async def lens_titled(editor, title):
    async with asyncio.timeout(TIMEOUT):
        while not (found := [one for one in await editor.lenses(ORDERS) if one.command.title == title]):
            await asyncio.sleep(0.05)
    return found[0]


async def test_the_lens_follows_the_tests_and_leads_to_them(unstarted):
    editor = unstarted
    (editor.root / "pay.test.ts").write_text(PAYS)
    await editor.start()
    lens = await lens_titled(editor, "1 test")
    assert "/:id/pay" in editor.text(ORDERS).splitlines()[lens.range.start.line]
    editor.replace("pay.test.ts", "it(", PAYS.replace("pays", "pays twice") + "it(")
    editor.pick = "pays twice → 200"
    assert len(await editor.run((await lens_titled(editor, "2 tests")).command)) == 2
    assert [one.uri for one in editor.client.shown_documents] == [editor.uri("pay.test.ts")]
