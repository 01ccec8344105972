"""Tagged docs while typing."""

from lsprotocol import types

from tests.tagged.shop import CREATE, ORDERS, PAGE, PAYING, TABLE, item, write_page


async def test_an_anchor_completes_jumps_and_is_mended(editor):
    moved = CREATE.replace("orders.ts", "é😀.ts")
    editor.open(PAGE, "\n\n".join([item(moved, "Words."), item(PAYING), "## New\n<!-- unwind: tab"]))
    assert await editor.diagnostics(PAGE) == [("stale-anchor", moved), ("stale-anchor", "tab")]
    at = editor.position(PAGE, "unwind: tab", after=True)
    offered = await editor.client.text_document_completion_async(
        types.CompletionParams(editor.document(PAGE), at)
    )
    edits = {one.label: one.text_edit for one in offered}
    assert len(edits) == 12
    editor.apply(types.WorkspaceEdit(changes={editor.uri(PAGE): [edits[TABLE]]}))
    assert editor.text(PAGE).endswith(f"<!-- unwind: {TABLE} -->")
    await editor.diagnostics(PAGE)
    editor.apply((await editor.actions(PAGE, moved))[f"Change the anchor to {CREATE}"].edit)
    assert await editor.diagnostics(PAGE) == []
    places = {
        CREATE: (ORDERS, "createOrder"),
        PAYING: (ORDERS, "payOrder"),
        TABLE: ("src/db/schema.ts", "orders"),
    }
    for identity, place in places.items():
        assert await editor.definitions(PAGE, identity) == [place]
    assert "quantity" in await editor.hover(PAGE, CREATE)


async def test_a_priority_that_is_set_shows_in_the_hover_of_the_code(unstarted):
    editor = unstarted
    write_page(
        editor.root, item(CREATE, "> Scanned: é😀"), item(f"{TABLE}.quantity", "[DONT] Always <b>1</b>.")
    )
    await editor.start()
    editor.open(PAGE)
    editor.apply((await editor.actions(ORDERS, 'post("/"'))["Set the priority to SHOULD"].edit)
    assert await editor.diagnostics(PAGE) == [("invalid-tag", "[SHOULD]")]
    editor.replace(PAGE, "[SHOULD] ", "[SHOULD] Phone orders will do.")
    assert "Priority SHOULD: Phone orders will do." in await editor.hover(ORDERS, 'post("/"')
    actions = await editor.actions(PAGE, "Phone")
    assert list(actions) == ["Set the priority to MUST", "Set the priority to DON'T"]
    editor.apply(actions["Set the priority to DON'T"].edit)
    assert "Priority DONT: Phone" in await editor.hover(ORDERS, 'post("/"')
    assert r"Priority DONT: Always \<b\>1" in await editor.hover("src/db/schema.ts", "quantity")
