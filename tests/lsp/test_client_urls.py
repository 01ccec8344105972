"""From a client's URL to the handler and back, and completion of URLs."""

from lsprotocol import types

from tests.lsp.conftest import ORDERS

CLIENT = "tests/pay.test.ts"
CODE = (
    '/* 😀 */ await fetch(`/api/orders/${id}/pay`, { method: "POST" });\nawait api.post("/orders/7/pay");\n'
)


async def completions(editor, name, before):
    await editor.settle()
    params = types.CompletionParams(editor.document(name), editor.position(name, before, after=True))
    items = await editor.client.text_document_completion_async(params) or ()
    return [(editor.selected(name, item.text_edit.range), item.text_edit.new_text) for item in items]


async def test_definition_and_references(editor):
    editor.open(CLIENT, CODE)
    assert await editor.definitions(CLIENT, "/pay") == [(ORDERS, "payOrder")]
    params = types.ReferenceParams(
        types.ReferenceContext(False), editor.document(ORDERS), editor.position(ORDERS, "/:id/pay")
    )
    found = await editor.client.text_document_references_async(params)
    assert [editor.shown(one.uri, one.range) for one in found] == [
        (CLIENT, "/api/orders/${id}/pay"),
        (CLIENT, "/orders/7/pay"),
    ]


async def test_completion_offers_the_verb_s_paths_and_keeps_the_origin(editor):
    editor.open(CLIENT, "/* 😀 */ axios.post(`http://localhost:3000/api/o")
    assert await completions(editor, CLIENT, "/api/o") == [
        ("/api/o", path) for path in ("/api/orders", "/api/orders/${id}/pay", "/api/products")
    ]


async def test_a_registration_gets_no_completion(editor):
    editor.replace(
        "src/app.ts", 'api.use("/products"', 'api.get("/a", f); api.get("/");\napi.use("/products"'
    )
    assert await completions(editor, "src/app.ts", 'f); api.get("/') == []
