"""Payloads, guards and entities in the editor."""

import pytest
from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.lsp.editor import Editor
from tests.support import write_files

SCHEMA = "src/db/schema.ts"
SPLIT = {
    "zod": {
        "schemas.ts": 'import { z } from "zod";\nexport const Pet = z.object({ age: z.number().min(1) });\n',
        "app.ts": """
            import express from "express";
            import { Pet } from "./schemas";
            const valid = (schema) => (req, res, next) => { schema.parse(req.body); next(); };
            const app = express();
            app.post("/pets", valid(Pet), (req, res) => res.json({ said: req.body.nick }));
        """,
    },
    "pydantic": {
        "schemas.py": """
            from pydantic import BaseModel, Field
            class Pet(BaseModel):
                age: float = Field(ge=1)
        """,
        "app.py": """
            from fastapi import FastAPI
            from schemas import Pet
            app = FastAPI()
            @app.post("/pets")
            def add(pet: Pet): ...
        """,
    },
}


async def ask(editor, method, **params):
    return await editor.client.protocol.send_request_async(method, params)


async def test_hovers_on_a_route_a_field_and_an_entity(editor):
    route = (await editor.hover(ORDERS, '"/", validate(NewOrder)')).replace("&ensp;", "")
    assert "Auth: required · bearer, by [`requireRole(…)`]" in route and "roles `customer`" in route
    link = f"[`quantity?`]({editor.uri(ORDERS)}#L10)"
    assert f"| {link} | body | `integer, ≥ 1, default 1` | 0.98 validator |" in route
    assert f'| · [`status`]({editor.uri(SCHEMA)}#L15) | `"pending" \\| "paid"` | 0.5 model |' in route

    field = await editor.hover(ORDERS, "quantity: z")
    assert field.startswith("**`NewOrder.quantity`** · `integer` · `≥ 1` · `default 1` · optional")
    assert "Confidence 0.98 · evidence: validator (zod)" in field
    assert "Used by 1 endpoint:" in field and "`POST /api/orders`" in field
    assert await editor.hover(ORDERS, "number().int().min") is None

    entity = await editor.hover(SCHEMA, "orders = sqlite")
    assert "table `orders`" in entity and "`ref(products)`" in entity
    assert "- `pending` → `paid` in [`payOrder`]" in entity and "Used by 4 endpoints:" in entity
    column = await editor.hover(SCHEMA, "priceCents")
    assert "column `products.price_cents`" in column and "`GET /api/products/{id}`" in column


async def test_entities_are_symbols_list_items_and_diagrams_and_a_field_has_provenance(editor):
    (symbol,) = [one for one in await editor.symbols("orders") if one.kind == types.SymbolKind.Struct]
    assert editor.name(symbol.location.uri) == SCHEMA
    assert [one.name for one in await editor.outline(SCHEMA)] == ["products", "orders"]
    orders, _ = await ask(editor, "unwind/list", name="entities")
    assert ("productId", "ref(products)") in [(one["label"], one["detail"]) for one in orders["children"]]
    drawn = await ask(editor, "unwind/diagrams", entity=orders["id"])
    assert [one["title"] for one in drawn] == ["Entities", "orders.status"]
    assert "quantity" in drawn[0]["source"] and "priceCents" not in drawn[0]["source"]

    place = [editor.uri(ORDERS), editor.position(ORDERS, "productId));")]
    await editor.run(types.Command("", "unwind.goToProvenance", arguments=place))
    (shown,) = editor.client.shown_documents
    assert (editor.shown(shown.uri, shown.selection), shown.selection.start.line) == (
        (ORDERS, "productId"),
        8,
    )


@pytest.mark.parametrize("library", SPLIT)
async def test_a_schema_edit_reaches_hovers_in_other_files_without_a_boot(library, root):
    schemas, app = SPLIT[library]
    editor = Editor(write_files(root, SPLIT[library]), "utf-16")
    await editor.start()
    try:
        assert "`number, ≥ 1`" in await editor.hover(app, '"/pets"')
        editor.replace(schemas, "1)", "7)")
        editor.replace(schemas, "age", "years")
        hover = await editor.hover(app, '"/pets"')
        assert "[`years`]" in hover and "`number, ≥ 7`" in hover
        assert ("Conflict: `body.nick` is not declared by validator" in hover) == (library == "zod")
        assert [status["boots"] for status in await editor.settle()] == [1]
    finally:
        await editor.stop()
