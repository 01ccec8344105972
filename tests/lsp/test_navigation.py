"""Hovers, hints, lenses, provenance, definitions and symbols."""

from lsprotocol import types

from tests.lsp.conftest import ORDERS

ENCODINGS = ["utf-8", "utf-16"]
PAY = '"/:id/pay"'


async def test_hover_on_a_route_its_handler_and_nothing_else(editor):
    assert editor.server.capabilities.position_encoding == editor.encoding
    hover = await editor.hover(ORDERS, PAY)
    assert "`POST /api/orders/{id}/pay`** · derived · confidence 0.95" in hover
    assert hover.index("express.json()") < hover.rindex("requireRole(…)") < hover.index("validate(…)")
    for name, line in ((ORDERS, 19), ("src/app.ts", 10), ("src/app.ts", 17), ("src/config.ts", 1)):
        assert f"[{name}:{line}]({editor.uri(name)}#L{line})" in hover
    assert await editor.hover(ORDERS, "payOrder);") == await editor.hover(ORDERS, "payOrder(req") == hover
    assert await editor.hover(ORDERS, "Payment), pay") is None
    assert await editor.hover("src/routes/products.ts", "res.json(product)") is None


async def test_a_router_mounted_twice_has_each_path_once_and_still_one_lens(editor):
    editor.replace("src/app.ts", "return app;", 'app.use("/v0", ordersRouter);\n  return app;')
    hover = await editor.hover(ORDERS, PAY)
    assert (hover.count("POST /api/orders/{id}/pay"), hover.count("POST /v0/{id}/pay")) == (1, 1)
    assert (await editor.hints(ORDERS))[-1].label == "→ /api/orders/{id}/pay, /v0/{id}/pay"
    lenses = await editor.lenses(ORDERS)
    assert (len(lenses), lenses[-1].command.title) == (4, "POST /api/orders/{id}/pay +1 more · 3 middleware")


async def test_a_project_s_text_stays_text_in_a_hover(editor):
    editor.replace(ORDERS, PAY, r'"/x`\\[a\\]\\(command\\:evil\\)<b>\n# h"')
    first_line = (await editor.hover(ORDERS, "x`")).splitlines()[0]
    assert first_line.startswith("**`` POST /api/orders/x`[a](command:evil)<b> # h ``**")


async def test_hints_follow_paths_that_differ_from_the_full_one(editor):
    hint = (await editor.hints(ORDERS))[-1]
    assert (hint.label, hint.position) == ("→ /api/orders/{id}/pay", editor.position(ORDERS, PAY, after=True))
    editor.replace("src/app.ts", '"/health"', '"/health/:probe"')
    assert await editor.hints("src/app.ts") == []
    editor.replace("src/app.ts", '"/health/:probe"', "API_PREFIX")
    assert [hint.label for hint in await editor.hints("src/app.ts")] == ["→ /api"]


async def test_the_command_and_the_code_actions_lead_to_provenance(editor):
    place = [editor.uri(ORDERS), editor.position(ORDERS, PAY)]
    editor.pick = "constant"
    assert (
        len(await editor.run(types.Command(title="", command="unwind.goToProvenance", arguments=place))) == 4
    )
    actions = await editor.actions(ORDERS, PAY)
    for title in [title for title in actions if title.startswith("Go to provenance")]:
        await editor.run(actions[title])
    assert [editor.shown(one.uri, one.selection) for one in editor.client.shown_documents] == [
        ("src/config.ts", '"/api"'),
        ("src/app.ts", '"/orders"'),
        ("src/app.ts", "API_PREFIX"),
        ("src/config.ts", '"/api"'),
    ]


async def test_definition_goes_both_ways_between_code_and_document(editor):
    assert await editor.definitions("openapi.yaml", "post:\n      summary: Place") == [
        (ORDERS, "createOrder")
    ]
    assert await editor.definitions("openapi.yaml", "/orders/{id}") == [(ORDERS, "getOrder")]
    assert await editor.definitions(ORDERS, '"/:id"') == [("openapi.yaml", "get")]
    assert await editor.definitions(ORDERS, PAY) == await editor.definitions(ORDERS, "getOrder)") == []


async def test_symbols_by_path_url_and_handler_and_the_outline(editor):
    for query in (
        "orders/{id}/pay",
        "POST /api/orders/:id/pay",
        "https://x.test/api/orders/42/pay?a=1",
        "payorder",
    ):
        (symbol,) = await editor.symbols(query)
        assert symbol.name.startswith("POST /api/orders/{id}/pay") and query.lower() in symbol.name.lower()
        assert editor.shown(symbol.location.uri, symbol.location.range) == (ORDERS, PAY)
    assert (len(await editor.symbols("")), await editor.symbols("nothing")) == (10, [])
    outline = await editor.outline(ORDERS)
    assert [(one.name, one.detail) for one in outline][2:] == [
        ("GET /api/orders/{id}", "getOrder"),
        ("POST /api/orders/{id}/pay", "payOrder"),
    ]
    assert editor.selected(ORDERS, outline[-1].selection_range) == "post"


async def test_the_same_features_work_on_fastapi(editor):
    code = (
        'from fastapi import *\nr = APIRouter(prefix="/é😀")\n\n'
        '@r.get("/😀")\ndef show(): ...\n\nFastAPI().include_router(r)\n'
    )
    editor.open("api/main.py", code)
    assert "GET /é😀/😀" in await editor.hover("api/main.py", "show")
    (hint,), (lens,) = await editor.hints("api/main.py"), await editor.lenses("api/main.py")
    assert (hint.position, lens.range.start.line) == (editor.position("api/main.py", '"/😀"', after=True), 3)


async def test_each_feature_has_a_switch(editor):
    async def provenance():
        return [title for title in await editor.actions(ORDERS, PAY) if "provenance" in title]

    probes = {
        "hover": lambda: editor.hover(ORDERS, PAY),
        "inlayHints": lambda: editor.hints(ORDERS),
        "codeLens": lambda: editor.lenses(ORDERS),
        "provenance": provenance,
        "definition": lambda: editor.definitions(ORDERS, '"/:id"'),
        "workspaceSymbols": lambda: editor.symbols("pay"),
        "documentSymbols": lambda: editor.outline(ORDERS),
        "diagnostics": lambda: editor.diagnostics(ORDERS),
        "codeActions": lambda: editor.actions(ORDERS, PAY),
    }
    for switch in probes:
        editor.configure(**{switch: False})
        is_off = {name for name, probe in probes.items() if not await probe()}
        assert is_off == ({switch, "provenance"} if switch == "codeActions" else {switch})
        editor.configure(**{switch: True})


async def test_an_invalid_setting_is_named_and_the_others_apply(unstarted):
    await unstarted.start(options={"hover": "sometimes", "codeLens": False})
    assert await unstarted.hover(ORDERS, PAY) and not await unstarted.lenses(ORDERS)
    (message,) = unstarted.client.messages
    assert (message.type, "unwind.hover" in message.message) == (types.MessageType.Warning, True)
