"""Field drift while typing: where it shows, how steady it is, and its fixes."""

from pathlib import Path
from urllib.parse import unquote, urlparse

from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.support import write_files

PRODUCTS, DOCUMENT = "src/routes/products.ts", "openapi.yaml"
PRICE = [("bound-mismatch", "priceCents")]
MISSING = [("missing-endpoint", "delete")]
FIX = f"Give NewProduct.priceCents minimum 1 in {DOCUMENT}"


async def test_a_finding_links_to_the_other_side_and_to_its_page_and_is_fixed(editor):
    assert await editor.diagnostics(PRODUCTS) == PRICE
    (found,) = editor.client.diagnostics[editor.uri(PRODUCTS)]
    (other,) = found.related_information
    assert editor.shown(other.location.uri, other.location.range) == (DOCUMENT, "0")
    assert found.message.endswith("minimum 0 in openapi.yaml. This breaks clients.")
    assert (
        Path(unquote(urlparse(found.code_description.href).path)).read_text().startswith("# bound-mismatch")
    )
    before = editor.text(DOCUMENT)
    editor.apply((await editor.actions(PRODUCTS, "priceCents"))[FIX].edit)
    assert await editor.diagnostics(PRODUCTS) == []
    assert editor.text(DOCUMENT) == before.replace("minimum: 0", "minimum: 1")


async def test_a_finding_shows_where_it_was_caused_without_a_new_boot(editor):
    (before,) = await editor.settle()
    editor.replace(PRODUCTS, "  name: z.string().min(1),\n", "")
    assert await editor.diagnostics(PRODUCTS) == [*PRICE, ("missing-field", "NewProduct")][::-1]
    editor.replace(DOCUMENT, "productId:\n          type: integer", "productId:\n          type: boolean")
    assert await editor.diagnostics(DOCUMENT) == [*MISSING, ("type-mismatch", "boolean")]
    assert len(editor.published(PRODUCTS)) == 2
    editor.apply(
        (await editor.actions(DOCUMENT, "boolean"))[f"Make NewOrder.productId integer in {DOCUMENT}"].edit
    )
    assert await editor.diagnostics(DOCUMENT) == MISSING
    assert (await editor.settle())[0]["boots"] == before["boots"]


async def test_findings_neither_flicker_nor_multiply_while_a_schema_is_half_typed(editor):
    await editor.settle()
    editor.replace(PRODUCTS, "const NewProduct", "// é😀\nconst NewProduct")
    await editor.hover(PRODUCTS, "NewProduct")
    assert editor.published(PRODUCTS) == PRICE
    editor.replace(PRODUCTS, "name: z.string().min(1),", "name: z.string(.min(1,")
    assert (await editor.diagnostics(PRODUCTS), editor.published(DOCUMENT)) == (PRICE, MISSING)


async def test_all_is_fixed_on_request_but_not_by_a_general_fix_on_saving(editor):
    await editor.settle()
    automatic = types.CodeActionContext([], ["source.fixAll"], types.CodeActionTriggerKind.Automatic)
    params = types.CodeActionParams(
        editor.document(PRODUCTS), editor.range(PRODUCTS, "priceCents"), automatic
    )
    assert not await editor.client.text_document_code_action_async(params)
    assert list(await editor.actions(PRODUCTS, "import", only=["source.fixAll.unwind"])) == ["Fix all drift"]
    command = (await editor.actions(PRODUCTS, "priceCents"))[f"Fix all drift in {DOCUMENT}"].command
    assert await editor.run(command) is True
    assert [await editor.diagnostics(name) for name in (PRODUCTS, ORDERS, DOCUMENT)] == [[], [], []]
    assert "description: Free samples cost nothing" in editor.text(DOCUMENT)


async def test_a_large_document_is_patched_only_once_the_fix_is_chosen(unstarted):
    write_files(unstarted.root, {DOCUMENT: unstarted.text(DOCUMENT) + "# padding\n" * 11_000})
    await unstarted.start()
    await unstarted.settle()
    action = (await unstarted.actions(PRODUCTS, "priceCents"))[FIX]
    assert action.edit is None and await unstarted.run(action.command) is True
    assert await unstarted.diagnostics(PRODUCTS) == []
