"""Fenced DDL, JSON Schema and OpenAPI, held against the code."""

import json
import textwrap
from dataclasses import replace

import pytest

from tests.support import SHOP, catalog_of, in_process, write_files
from tests.tagged.shop import CREATE, PAGE, SPEC, TABLE, fenced, findings, item, save, shop_in, write_page
from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.saved.reading import read_saved_file
from unwind_analysis.tagged.conflicts import conflicts_of
from unwind_analysis.tagged.reading import read_docs
from unwind_analysis.text import Text
from unwind_analysis.workspace.artifacts import artifacts_in

DDL = """CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  product_id INTEGER NOT NULL REFERENCES products (id),
  quantity INTEGER NOT NULL,
  status TEXT NOT NULL
);"""
BODY = {
    "type": "object",
    "required": ["productId"],
    "properties": {"productId": {"type": "integer"}, "quantity": {"type": "integer", "minimum": 1}},
}
WRONG_BODY = json.loads(json.dumps(BODY).replace('"minimum": 1', '"minimum": 5'))
OPERATION = f"requestBody:\n  content:\n    application/json:\n      schema: {json.dumps(WRONG_BODY)}"
ROW = {"id": "integer", "product_id": "integer", "quantity": "string", "status": "string"}
ROW_SCHEMA = {"type": "object", "properties": {name: {"type": kind} for name, kind in ROW.items()}}
MINIMUM = [("POST /api/orders body.quantity has minimum 1 in the code, but minimum 5", "5")]

CASES = {
    "the same table": (TABLE, fenced("sql", DDL), []),
    "a key that is added elsewhere": (TABLE, fenced("sql", DDL.replace(" PRIMARY KEY", "")), []),
    "a type": (
        TABLE,
        fenced("sql", DDL.replace("quantity INTEGER NOT NULL", "quantity TEXT")),
        [("orders.quantity is integer and not null in the code, but text and nullable", "quantity")],
    ),
    "columns": (
        None,
        fenced("postgresql", DDL.replace("quantity", "amount")),
        [("orders.quantity is a column that is not", "orders"), ("orders.amount is in", "amount")],
    ),
    "a table": (None, fenced("sql", "CREATE TABLE carts (id int)"), [("The table carts is in", "carts")]),
    "a row": (TABLE, fenced("json", ROW_SCHEMA), [("orders.quantity is integer in the code", '"quantity"')]),
    "the same body": (CREATE, fenced("json", BODY), []),
    "a bound": (CREATE, fenced("json", WRONG_BODY), MINIMUM),
    "in a quotation": (CREATE, textwrap.indent(f"é😀\n{fenced('json', WRONG_BODY)}", "> "), MINIMUM),
    "a response": (
        CREATE,
        f"Response:\n\n{fenced('json', ROW_SCHEMA).replace('product_id', 'productId')}",
        [("POST /api/orders response 201.quantity is integer", '"string"')],
    ),
    "an operation": (CREATE, fenced("yaml", OPERATION), MINIMUM),
    "without its prefix": (
        CREATE,
        fenced("yaml", f"/orders:\n  post:\n{textwrap.indent(OPERATION, '    ')}"),
        MINIMUM,
    ),
    "a document": (
        None,
        fenced(
            "yaml",
            "openapi: 3.0.3\nservers: [{url: /api}]\n"
            "paths:\n  /orders:\n    put: {}\n    post:\n      responses: {200: {}}",
        ),
        [("PUT /orders is in", "put"), ("POST /api/orders answers 201 in the code, but 200", "200")],
    ),
    "examples": (
        CREATE,
        "\n\n".join(
            [
                fenced("json", {"quantity": "x"}),
                fenced("json example", WRONG_BODY),
                fenced("sql", "SELECT 1"),
                fenced("json", '{"properties": {…'),
            ]
        ),
        [],
    ),
    "unreadable": (CREATE, fenced("json schema", '{"type": '), [("This block cannot be read", "")]),
}


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(SHOP)


@pytest.mark.parametrize(("identity", "block", "expected"), CASES.values(), ids=CASES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_block_is_compared(catalog, identity, block, expected, newline):
    text = Text.of((item(identity, block) if identity else block).replace("\n", newline))
    analysis = replace(catalog.analysis, texts={**catalog.analysis.texts, PAGE: text})
    found = [
        one.diagnostic
        for one in audit.differences(Catalog(analysis, catalog.details))
        if one.document == PAGE
    ]
    assert len(found) == len(expected), found
    for one, (opening, token) in zip(found, expected, strict=True):
        assert (one.message[: len(opening)], analysis.source(one.span)) == (opening, token)


def test_a_join_table_that_the_orm_makes_may_be_nullable(tmp_path):
    user = """
        import jakarta.persistence.*;
        @Entity class Member {
            @Id Long id;
            @ManyToMany
            @JoinTable(name = "friends", joinColumns = @JoinColumn(name = "one"),
                inverseJoinColumns = @JoinColumn(name = "other"))
            java.util.List<Member> friends;
        }
    """
    write_files(tmp_path, {"Member.java": user})
    write_page(tmp_path, fenced("sql", "CREATE TABLE friends (one bigint, other bigint, since date)"))
    assert [one[2].partition(" ")[0] for one in findings(tmp_path)] == ["friends.since"]


def test_the_code_is_kept_and_a_conflict_can_be_confirmed(tmp_path):
    shop = shop_in(tmp_path)
    before = save(shop)
    write_page(
        shop,
        item(CREATE, fenced("json", BODY)),
        item(TABLE, fenced("sql", DDL.replace("y INTEGER", "y TEXT"))),
    )
    nodes = save(shop)
    assert nodes[CREATE]["witnesses"] == [{"kind": "docs", "file": PAGE, "line": 5}]
    assert nodes[TABLE]["fields"] == before[TABLE]["fields"] and save(shop) == nodes
    (conflict,) = conflicts_of(read_saved_file(shop / SPEC).spec, read_docs(artifacts_in(shop)))
    assert (conflict.id, conflict.kept) == (TABLE, ("integer", "code", "src/db/schema.ts", 14))
    assert conflict.dropped == ("text", "docs", PAGE, 31)
    (entry,) = json.loads(in_process("review", shop, "--kind", "conflict", "--format", "json"))
    assert (entry["subject"], entry["path"], entry["line"]) == ("orders.quantity", PAGE, 31)
    in_process("review", shop, "--confirm", entry["id"], "--reason", "As the rebuild will have it")
    assert findings(shop) == []
    write_page(shop, item(TABLE, fenced("sql", DDL)))
    assert "conflicts" not in save(shop)[TABLE]
