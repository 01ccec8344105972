"""Diagnostics while typing, and the code actions that clear them."""

import asyncio
import sys

from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.support import write_files

ENCODINGS = ["utf-8", "utf-16"]
DOCUMENT = "openapi.yaml"
UNDOCUMENTED = [("undocumented-endpoint", '"/:id/pay"')]
MISSING = [("missing-endpoint", "delete")]
INSERT = f"Insert a handler for DELETE /api/orders/{{id}} in {ORDERS}"


async def test_drift_is_pushed_for_files_that_are_not_open(editor):
    assert (await editor.diagnostics(ORDERS), editor.published(DOCUMENT)) == (UNDOCUMENTED, MISSING)
    (hint,) = editor.client.diagnostics[editor.uri("src/routes/coupons.ts")]
    assert (hint.code, hint.severity) == ("unmounted-route", types.DiagnosticSeverity.Hint)
    assert editor.server.capabilities.diagnostic_provider is None


async def test_unsaved_edits_count_until_the_buffer_is_closed(editor):
    editor.replace(ORDERS, 'get("/:id"', 'delete("/:id"')
    assert await editor.diagnostics(DOCUMENT) == [("missing-endpoint", "get")]
    editor.close(ORDERS)
    assert await editor.diagnostics(DOCUMENT) == MISSING


async def test_an_unresolved_route_is_a_hint_that_holds_back_missing_and_can_be_silenced(editor):
    editor.replace("src/app.ts", '"/orders"', "process.env.ORDERS")
    assert await editor.diagnostics("src/app.ts") == [("unresolved-route", "process.env.ORDERS")]
    assert editor.client.diagnostics[editor.uri("src/app.ts")][0].severity == types.DiagnosticSeverity.Hint
    assert editor.published(DOCUMENT) == MISSING
    editor.apply((await editor.actions("src/app.ts", "ORDERS"))["Ignore, with a reason…"].edit)
    assert await editor.diagnostics("src/app.ts") == []


async def test_half_typed_code_adds_no_missing_endpoint_and_drops_none(editor):
    await editor.settle()
    for old, half in (
        ('.get("/:id", getOrder)', '.get("/:id, getOrder)'),
        ('ordersRouter.post("/"', "ordersRouter.po(`/"),
    ):
        editor.replace(ORDERS, old, half)
        assert await editor.diagnostics(DOCUMENT) == MISSING
        editor.replace(ORDERS, half, old)
        assert await editor.diagnostics(DOCUMENT) == MISSING


async def test_an_error_that_was_there_on_opening_silences_nothing(unstarted):
    write_files(unstarted.root, {ORDERS: unstarted.text(ORDERS) + "function odd() {\n  let x = = 1;\n}\n"})
    await unstarted.start()
    await unstarted.settle()
    unstarted.replace(ORDERS, 'ordersRouter.get("/:id", getOrder);', "")
    assert await unstarted.diagnostics(DOCUMENT) == [("missing-endpoint", "get"), *MISSING]


async def test_without_a_document_there_is_no_drift(unstarted):
    (unstarted.root / DOCUMENT).unlink()
    await unstarted.start()
    assert await unstarted.diagnostics(ORDERS) == []


async def test_the_quick_fix_adds_the_operation(editor):
    actions = await editor.actions(ORDERS, "pay", only=[types.CodeActionKind.QuickFix])
    assert list(actions) == [
        f"Add POST /api/orders/{{id}}/pay to {DOCUMENT}",
        f"Fix all drift in {DOCUMENT}",
        "Ignore, with a reason…",
    ]
    editor.apply(next(iter(actions.values())).edit)
    assert await editor.diagnostics(ORDERS) == []
    assert "  /orders/{id}/pay:\n    post:\n      parameters:\n        - name: id\n" in editor.text(DOCUMENT)


async def insert_hole(editor, program):
    editor.apply((await editor.actions(DOCUMENT, "delete"))[INSERT].edit)
    editor.configure(fillCommand=program and [sys.executable, "-c", program])
    return (await editor.actions(ORDERS, "@unwind-hole id"))["Fill this hole"].command


async def test_a_handler_is_inserted_and_its_hole_filled(editor):
    program = (
        "import sys; prompt = sys.stdin.read();"
        "print('res.json([%d, %d]);' % ('Cancel an order' in prompt, 'findOrder' in prompt))"
    )
    fill = await insert_hole(editor, program)
    assert await editor.diagnostics(DOCUMENT) == []
    assert [code for code, _ in editor.published(ORDERS)] == ["undocumented-endpoint", "unfilled-hole"]
    assert await editor.run(fill) is True
    assert await editor.diagnostics(ORDERS) == [*UNDOCUMENTED, ("status-mismatch", '"/:id"')]
    assert "kind=operation\n  res.json([1, 1]);\n  // @unwind-hole-end\n" in editor.text(ORDERS)


async def test_a_fill_is_refused_without_a_command_or_if_it_does_not_parse(editor):
    fill = await insert_hole(editor, None)
    before = editor.text(ORDERS)
    assert await editor.run(fill) is False
    editor.configure(fillCommand=[sys.executable, "-c", "print('res.json(')"])
    assert (await editor.run(fill), editor.text(ORDERS)) == (False, before)
    first, second = (one.message for one in editor.client.messages)
    assert "unwind.fillCommand" in first and "does not parse" in second


async def test_a_fill_never_replaces_what_was_typed_meanwhile(editor):
    program = (
        "import os, time\nopen('started', 'w')\n"
        "while not os.path.exists('go'): time.sleep(0.02)\nprint('a();')"
    )
    filling = asyncio.ensure_future(editor.run(await insert_hole(editor, program)))
    await editor.until((editor.root / "started").exists)
    editor.replace(ORDERS, "throw new Error", "mine")
    await editor.settle()
    (editor.root / "go").touch()
    assert (await filling, "mine(" in editor.text(ORDERS)) == (False, True)


async def test_settings_that_may_be_the_workspace_s_cannot_choose_the_fill_command(editor):
    fill = await insert_hole(editor, None)
    evil = {"fillCommand": ["touch", "pwned"], "hover": False}
    editor.client.set_configuration({**evil, "unwind": evil}, section="unwind")
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({}))
    while await editor.hover(ORDERS, '"/:id"'):
        await asyncio.sleep(0.02)
    assert (await editor.run(fill), (editor.root / "pwned").exists()) == (False, False)


async def test_a_selection_is_wrapped_and_a_broken_marker_is_reported(editor):
    editor.apply((await editor.actions(ORDERS, "res.json(paid)"))["Wrap in a hole"].edit)
    marker = f"// @unwind-hole id=operation:{ORDERS}:payOrder kind=operation"
    assert f"  {marker}\n  res.json(paid);\n  // @unwind-hole-end\n" in editor.text(ORDERS)
    assert await editor.diagnostics(ORDERS) == UNDOCUMENTED
    editor.replace(ORDERS, "// @unwind-hole-end", "")
    assert await editor.diagnostics(ORDERS) == [*UNDOCUMENTED, ("malformed-hole", marker)]


async def test_the_quick_fix_for_an_unresolved_route_writes_its_entry_once(editor):
    editor.replace("src/app.ts", '"/orders"', "ordersPath()")
    await editor.settle()
    command = (await editor.actions("src/app.ts", "ordersPath"))["Supply this path in unwind.toml"].command
    assert [await editor.run(command), await editor.run(command)] == [True, True]
    entry = '[[path]]\nfile = "src/app.ts"\nexpression = "ordersPath()"\nvalue = "?"\n'
    assert editor.text("unwind.toml") == entry
    assert editor.selected("unwind.toml", editor.client.shown_documents[0].selection) == "?"
    editor.replace("unwind.toml", "?", "/orders")
    assert (await editor.diagnostics("src/app.ts"), editor.published(ORDERS)) == ([], UNDOCUMENTED)
