"""CHECK constraints in the editor."""

from tests.lsp.editor import Editor
from tests.support import write_files
from tests.test_scanned_checks import DRIZZLE, EXPRESS


async def test_an_entitys_hover_has_its_checks_as_they_are_typed(root):
    editor = Editor(write_files(root, EXPRESS | {"schema.ts": DRIZZLE}), "utf-16")
    await editor.start()
    try:
        assert '- check [`"price_cents" > 0`]' in await editor.hover("schema.ts", "items = ")
        editor.replace("schema.ts", "> 0", "> 7")
        assert '- check [`"price_cents" > 7`]' in await editor.hover("schema.ts", "items = ")
    finally:
        await editor.stop()
