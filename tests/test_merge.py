"""`unwind openapi --merge`: the code wins on existence and shape, and the document on intent."""

import gc
import json
import shutil

import pytest
import yaml
from openapi_spec_validator import validate

from tests.support import SHOP, document, invoke, write_files
from unwind_server.cli.errors import UsageError

CODE = """
    from fastapi import APIRouter, FastAPI
    from pydantic import BaseModel, Field

    class Order(BaseModel):
        quantity: int = Field(ge=1)
        note: str

    router = APIRouter(prefix="/api/v1")

    @router.post("/orders", status_code=201)
    def place(order: Order) -> Order: ...

    @router.get("/orders/{order_id}")
    def show(order_id: int) -> Order: ...

    app = FastAPI()
    app.include_router(router)
"""
BY_HAND = """
    # Reviewed by the API guild.
    swagger: '2.0'
    info: {title: Orders, version: '7'}
    basePath: /api/v1
    paths:
      /orders:
        post:
          summary: Place an order  # shown in the portal
          deprecated: true
          parameters:
          - {name: body, in: body, schema: {$ref: '#/definitions/Purchase'}}
          responses:
            '200':
              description: Placed
              schema: {$ref: '#/definitions/Purchase'}
      /gone:
        get:
          responses: {'200': {description: Gone}}
    definitions:
      Purchase:
        type: object
        required: [quantity, note]
        properties:
          quantity:
            type: string
            description: How many
          note:
            type: string
            maxLength: 80
            example: No onions
"""


@pytest.fixture
def unwind(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setattr(gc, "disable", lambda: None)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    write_files(root, {"main.py": CODE})
    return lambda *arguments: invoke("openapi", *arguments)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def described_export(root, unwind):
    unwind("-o", "openapi.yaml")
    file = root / "openapi.yaml"
    edit(
        file,
        "      operationId: show\n",
        "      # Ask Ann.\n      operationId: show\n      summary: Show one\n",
    )
    edit(file, "        note:\n", "        note:\n          description: For the cook\n")
    edit(file, "description: OK", "description: The order")
    return file


def without_words(data):
    if isinstance(data, dict):
        dropped = ("description", "summary", "x-unwind-checksum")
        return {key: without_words(value) for key, value in data.items() if key not in dropped}
    return [without_words(one) for one in data] if isinstance(data, list) else data


def test_a_hand_written_document_gets_the_shape_and_keeps_its_intent(root, unwind):
    file = write_files(root, {"swagger.yaml": BY_HAND}) / "swagger.yaml"
    before = file.read_text()
    printed = unwind("--merge")
    assert file.read_text() == before
    assert (
        "added GET /api/v1/orders/{order_id}" in printed.stderr
        and "removed GET /api/v1/gone" in printed.stderr
    )
    lost = [line.strip() for line in before.splitlines() if line not in printed.stdout.splitlines()]
    assert lost == ["'200':", "/gone:", "responses: {'200': {description: Gone}}"][-len(lost) :]
    data = yaml.safe_load(printed.stdout)
    validate(data)
    assert "Order" not in data["definitions"]
    assert data["definitions"]["Purchase"]["properties"] == {
        "quantity": {"type": "integer", "description": "How many", "minimum": 1},
        "note": {"type": "string", "maxLength": 80, "example": "No onions"},
    }
    assert data["paths"]["/orders"]["post"]["responses"]["201"]["description"] == "Placed"
    unwind("--merge", "-o", "swagger.yaml")
    assert file.read_text() == printed.stdout
    assert "is up to date" in unwind("--merge", "-o", "swagger.yaml").stderr


def test_a_described_export_stays_as_it_is_until_the_code_changes(root, unwind):
    file = described_export(root, unwind)
    before = file.read_text()
    assert unwind("--merge").stdout == before
    edit(root / "main.py", "    note: str\n", "    note: str\n    rush: bool = False\n")
    edit(root / "main.py", '"/api/v1"', '"/api/v2"')
    edit(
        root / "main.py",
        "app = FastAPI()",
        "from fastapi import Depends\nfrom fastapi.security import HTTPBearer\n"
        "class User(BaseModel):\n    name: str\napp = FastAPI()\n"
        '@app.get("/me", dependencies=[Depends(HTTPBearer())])\ndef me() -> User: ...',
    )
    unwind("--merge", "-o", "openapi.yaml")
    merged = file.read_text()
    assert all(words in merged for words in ("# Ask Ann.", "Show one", "For the cook", "The order"))
    assert without_words(yaml.safe_load(merged)) == without_words(yaml.safe_load(unwind().stdout))
    assert unwind("--merge").stdout == merged
    with pytest.raises(UsageError, match="did not write"):
        unwind("-o", "openapi.yaml")


def test_a_respelled_field_keeps_its_description_and_a_removed_one_is_named(root, unwind):
    described_export(root, unwind)
    edit(root / "main.py", "note: str", "Note: str")
    result = unwind("--merge")
    fields = yaml.safe_load(result.stdout)["components"]["schemas"]["Order"]["properties"]
    assert (fields.keys(), fields["Note"]["description"]) == ({"quantity", "Note"}, "For the cook")
    edit(root / "main.py", "    Note: str\n", "")
    assert "removed Order.note" in unwind("--merge").stderr


def test_an_export_that_nobody_touched_can_still_be_replaced_after_a_merge(root, unwind):
    assert "plain export" in unwind("--merge", "--output-dir", "out").stderr
    edit(root / "main.py", "    note: str\n", "")
    assert "updated" in unwind("--merge", "--output-dir", "out").stderr
    unwind("--output-dir", "out")


def test_one_operation_of_a_path_can_move_with_the_names_of_its_parameters(root, unwind):
    item = "{parameters: [{name: id, in: path}], get: {operationId: show, summary: One}, put: {}}"
    write_files(
        root,
        {"api.yaml": document("post /api/v1/orders") + f"  /api/v1/o/{{id}}: {item}\n"},
    )
    paths = yaml.safe_load(unwind("--merge").stdout)["paths"]
    assert list(paths) == ["/api/v1/orders", "/api/v1/orders/{id}"]
    assert paths["/api/v1/orders/{id}"]["get"]["summary"] == "One"
    assert paths["/api/v1/orders/{id}"]["parameters"][0]["name"] == "id"


def test_parts_are_merged_in_place_in_their_own_encodings(root, unwind):
    head, _, schemas = BY_HAND.partition("    definitions:\n")
    part = ("definitions:\n" + schemas).replace("\n", "\r\n").encode("utf-16")
    write_files(root, {"swagger.yaml": head.replace("'#/", "'part.yaml#/"), "part.yaml": part})
    with pytest.raises(UsageError, match="only in place"):
        unwind("--merge")
    unwind("--merge", "-o", "swagger.yaml")
    assert "type: integer\r\n" in (root / "part.yaml").read_bytes().decode("utf-16")


def test_a_new_file_starts_from_the_projects_document_in_any_format(root, unwind):
    shutil.copytree(SHOP, root / "shop", ignore=shutil.ignore_patterns("node_modules"))
    unwind("shop", "--merge", "-o", "new.json")
    data = json.loads((root / "new.json").read_text())
    validate(data)
    placing = data["paths"]["/orders"]["post"]
    assert placing["summary"] == "Place an order" and "requestBody" in placing
    assert placing["responses"]["201"].keys() == {"description", "content"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("openapi: 3.1.0\npaths: [}\n", "api.yaml:2"),
        ("notes: mine\n", "not an OpenAPI"),
        ("openapi: 3.1.0\npaths: {/pets: {delete: {}}}\n", "serves no endpoint"),
    ],
)
def test_a_file_that_is_broken_or_of_something_else_is_left_alone(root, unwind, content, message):
    write_files(root, {"api.yaml": content})
    with pytest.raises(UsageError, match=message):
        unwind("--merge", "-o", "api.yaml")
    assert (root / "api.yaml").read_text() == content
