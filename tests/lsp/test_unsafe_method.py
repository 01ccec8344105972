"""`unsafe-method` in the editor, where it is looked for in a pause."""

import asyncio

from tests.lsp.conftest import ORDERS

PURGE = 'ordersRouter.get("/purge", (req, res) => {\n  db.delete(orders).run();\n  res.end();\n});\n'


async def until(is_met):
    async with asyncio.timeout(60):
        while not is_met():
            await asyncio.sleep(0.02)


async def test_a_get_that_writes_is_flagged_in_a_pause_and_cleared_by_an_edit(editor):
    def flagged():
        published = editor.client.diagnostics.get(editor.uri(ORDERS), ())
        return [one for one in published if one.code == "unsafe-method"]

    editor.replace(ORDERS, 'ordersRouter.post("/:id/pay"', f'{PURGE}ordersRouter.post("/:id/pay"')
    await until(flagged)
    (write,) = flagged()[0].related_information
    assert "delete" in editor.shown(write.location.uri, write.location.range)[1]
    editor.replace(ORDERS, '.get("/purge"', '.post("/purge"')
    await until(lambda: not flagged())
