"""Drift below the level of endpoints: what is found, where it sits, and what its fix does to the text."""

import pytest

from tests.support import catalog_of, express_app, write_files
from unwind_analysis import audit, fixing
from unwind_analysis.text import apply_edits

CODE = """\
from enum import Enum
from fastapi import Depends, FastAPI, HTTPException, Query
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

app = FastAPI()

class Colour(str, Enum):
    on = "on"
    no = "NO"
    dim = "dim"

class NewLamp(BaseModel):
    name: str = Field(max_length=40)
    watts: int = Field(gt=0)
    room: str | None = None

class Lamp(BaseModel):
    id: int
    colour: Colour
    note: str | None
    twin: "Lamp | None"

@app.get("/api/lamps")
def lamps(limit: int = Query(10, le=100), room: str = Query()) -> list[Lamp]: ...

@app.post("/api/lamps", status_code=201, dependencies=[Depends(HTTPBearer())])
def add(lamp: NewLamp) -> Lamp: ...

@app.get("/api/lamps/{lamp_id}")
def lamp(lamp_id: int) -> Lamp:
    if lamp_id > 9:
        raise HTTPException(404)
"""

DOCUMENT = """\
openapi: 3.0.3
info: {title: Lamps, version: "1"}
servers: [{url: /api}]
paths:
  /lamps:
    get:
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
        - name: room  # as on the door
          in: query
          required: true
          schema:
            type: string
      responses:
        200:
          description: All
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Lamp"}}}}
    post:
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewLamp"}}}
      responses:
        201: &one
          description: One
          content: {application/json: {schema: {$ref: "#/components/schemas/Lamp"}}}
      security:
        - token: []
  /lamps/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      responses:
        200: *one
        404:
          description: Not Found
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    NewLamp:
      required: [name, watts]
      properties:
        name: {type: string, maxLength: 40, description: Shown in lists}
        watts: {type: integer, minimum: 1}
        room: {type: string, nullable: true}
    Lamp:
      allOf:
        - $ref: "#/components/schemas/Row"
        - required: [colour, note, twin]
          properties:
            colour: {type: string, enum: [on, NO, dim]}
            note: {type: string, nullable: true}
            twin: {allOf: [{$ref: "#/components/schemas/Lamp"}], nullable: true}
    Row:
      required: [id]
      properties:
        id: {type: integer, readOnly: true}
"""

ROOM = "        room: {type: string, nullable: true}\n"
ROOM_PARAMETER = DOCUMENT[DOCUMENT.index("        - name: room") : DOCUMENT.index("      responses:")]
BODY = DOCUMENT[DOCUMENT.index("      requestBody") : DOCUMENT.index("      responses:\n        201")]


def changed(text, old, new):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def lamps(root, document=DOCUMENT, code=CODE):
    return catalog_of(write_files(root, {"main.py": code, "openapi.yaml": document}))


def told(catalog):
    """Spell each difference as its level, its code, its token and the token of the other side."""
    source = catalog.analysis.source
    return [
        f"{one.severity} {one.code} {source(one.span)} ~ {source(one.related[0].span)}{' !' * one.breaks}"
        for one in (difference.diagnostic for difference in audit.differences(catalog))
    ]


def mended(catalog, name="openapi.yaml"):
    fixes = [one.fix for one in audit.differences(catalog)]
    return apply_edits(catalog.analysis.texts[name], fixing.edits_of(fixes)).data.decode()


def test_a_document_that_agrees_gives_nothing(root):
    catalog = lamps(root)
    assert (len(catalog.analysis.drift.matches), told(catalog)) == (3, [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("id: {type: integer, r", "id: {type: string, r", "warning type-mismatch id ~ string !"),
        ("{type: integer}}]", "{type: boolean}}]", "warning type-mismatch lamp_id ~ boolean !"),
        ("[on, NO, dim]", "[on, NO]", "warning enum-mismatch Colour ~ enum !"),
        ("[on, NO, dim]", "[on, NO, dim, dark]", "info enum-mismatch Colour ~ enum"),
        ("maxLength: 40", "maxLength: 50", "warning bound-mismatch name ~ 50 !"),
        ("maximum: 100", "maximum: 50", "warning bound-mismatch limit ~ 50"),
        ("integer, minimum: 1}", "integer}", "info bound-mismatch watts ~ integer !"),
        (
            "note: {type: string, nullable: true}",
            "note: {type: string}",
            "warning nullable-mismatch note ~ string !",
        ),
        ("minimum: 1}", "minimum: 1, nullable: true}", "warning nullable-mismatch watts ~ true !"),
        ("[name, watts]", "[name]", "warning required-mismatch watts ~ watts !"),
        ("[name, watts]", "[name, watts, room]", "warning required-mismatch room ~ room"),
        ("          required: true", "          required: false", "warning required-mismatch room ~ false !"),
        (ROOM, "", "warning undocumented-field room ~ NewLamp"),
        (ROOM, ROOM + "        lumen: {type: integer}\n", "warning missing-field lumen ~ NewLamp !"),
        ("        room: {", "        place: {", "warning renamed-field room ~ place !"),
        (
            ROOM_PARAMETER,
            ROOM_PARAMETER + "        - {name: q, in: query, schema: {type: string}}\n",
            "warning missing-parameter q ~ lamps !",
        ),
        ("201: &one", "200: &one", "warning status-mismatch 201 ~ 200 !"),
        (
            "      security:\n        - token: []\n",
            "",
            "warning security-mismatch Depends(HTTPBearer()) ~ post !",
        ),
    ],
)
def test_one_change_gives_one_finding_whose_fix_restores_every_byte(root, old, new, expected):
    catalog = lamps(root, changed(DOCUMENT, old, new))
    assert told(catalog) == [expected]
    assert mended(catalog) == DOCUMENT


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        (ROOM_PARAMETER, "warning undocumented-parameter room ~ parameters !"),
        ("        404:\n          description: Not Found\n", "info undocumented-status 404 ~ responses"),
        (BODY, 'warning undocumented-body "/api/lamps" ~ post !'),
    ],
)
def test_what_a_fix_adds_agrees_with_the_code(root, old, expected):
    catalog = lamps(root, changed(DOCUMENT, old, ""))
    assert told(catalog) == [expected]
    assert told(lamps(root, mended(catalog))) == []


def test_a_renamed_parameter_keeps_what_was_written_of_it(root):
    catalog = lamps(root, changed(DOCUMENT, "name: room ", "name: place "))
    assert (len(told(catalog)), mended(catalog)) == (2, DOCUMENT)


def test_a_document_without_any_security_gets_one_finding_and_its_scheme(root):
    bare = changed(DOCUMENT, "  securitySchemes:\n    token: {type: http, scheme: bearer}\n", "")
    code = changed(CODE, '"/api/lamps")', '"/api/lamps", dependencies=[Depends(HTTPBearer())])')
    catalog = lamps(root, changed(bare, "      security:\n        - token: []\n", ""), code)
    assert told(catalog) == ["warning security-mismatch paths ~ Depends(HTTPBearer()) !"]
    assert told(lamps(root, mended(catalog), code)) == []


def test_a_document_may_end_its_lines_with_carriage_returns(root):
    stale = "# Lamps\n" + changed(DOCUMENT, "maxLength: 40", "maxLength: 50")
    assert mended(lamps(root, stale.replace("\n", "\r").encode())) == f"# Lamps\n{DOCUMENT}".replace(
        "\n", "\r"
    )


def test_a_shared_schema_that_changes_in_the_code_gives_one_finding_for_all_its_endpoints(root):
    catalog = lamps(root, code=changed(CODE, "    id: int\n", "    id: int\n    price: float\n"))
    (difference,) = audit.differences(catalog)
    assert difference.diagnostic.message == "Lamp.price is not in openapi.yaml."
    assert len(difference.routes) == 3
    assert (
        told(lamps(root, mended(catalog), changed(CODE, "    id: int\n", "    id: int\n    price: float\n")))
        == []
    )


def test_a_schema_that_the_document_repeats_is_mended_in_each_place_and_each_file(root):
    inline = "{schema: {required: [id], properties: {id: {type: string}}}}"
    reply = f"{{get: {{responses: {{200: {{description: x, content: {{application/json: {inline}}}}}}}}}}}"
    document = f"openapi: 3.1.0\npaths:\n  /a: {reply}\n  /b: {reply}\n"
    code = CODE[: CODE.index("class Colour")] + "class Row(BaseModel):\n    id: int\n"
    code += "".join(f"@app.get('/{name}')\ndef {name}() -> Row: ...\n" for name in "ab")
    write_files(root, {"swagger.yaml": document})
    catalog = lamps(root, document, code)
    assert told(catalog) == ["warning type-mismatch id ~ string !"]
    wanted = document.replace("string", "integer").encode()
    texts = fixing.fix_all(catalog).texts
    assert {name: text.data for name, text in texts.items()} == {
        "openapi.yaml": wanted,
        "swagger.yaml": wanted,
    }


def test_a_schema_that_another_endpoint_agrees_with_is_not_patched(root):
    code = changed(CODE, "def lamp(lamp_id: int) -> Lamp:", "def lamp(lamp_id: int) -> Brief:")
    brief = (
        CODE[CODE.index("class Lamp") : CODE.index("@app")].replace("Lamp(", "Brief(").replace("int", "str")
    )
    catalog = lamps(root, code=changed(code, '@app.get("/api/lamps")', brief + '@app.get("/api/lamps")'))
    assert told(catalog) == ["warning type-mismatch id ~ integer !"]
    assert audit.differences(catalog)[0].fix is None


EXPRESS = """\
openapi: 3.1.0
paths:
  /a:
    post:
      parameters: [{name: page, in: query, schema: {type: integer}}]
      requestBody: {content: {application/json: {schema: {properties: {size: {type: integer}}}}}}
      responses: {200: {description: x, content: {application/json: {schema: {properties: {ok: {}}}}}}}
"""


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("require('unread')", []),
        ("(req, res) => res.json(require('unread').run(req))", []),
        ("(req, res) => res.json({ok: req.query.page + req.body.size})", []),
        (
            "(req, res) => res.json({ok: req.query.page + req.body.size, more: req.query.q})",
            ["hint undocumented-field more ~ schema", "hint undocumented-parameter q ~ parameters"],
        ),
        (
            "(req, res) => res.json({ok: 1})",
            ["info missing-body requestBody ~ '/a' !", "info missing-parameter page ~ '/a' !"],
        ),
    ],
)
def test_the_level_follows_the_evidence_and_the_unknown_raises_nothing(root, handler, expected):
    code = express_app(f"app.post('/a', {handler});")
    catalog = catalog_of(write_files(root, {"app.js": code, "openapi.yaml": EXPRESS}))
    found = [" ".join(one.split()[:3]) for one in told(catalog)]
    assert sorted(found) == [" ".join(one.split()[:3]) for one in expected]


def test_a_handler_that_is_still_a_hole_is_not_held_to_its_operation(root):
    stub = "def add():\n    raise NotImplementedError('unwind-hole: add')"
    assert told(lamps(root, code=changed(CODE, "def add(lamp: NewLamp) -> Lamp: ...", stub))) == []


def test_an_outline_promises_no_details(root):
    listed = "{responses: {default: {description: x}}}"
    outline = f"openapi: 3.1.0\npaths:\n  /api/lamps: {{get: {listed}, post: {listed}}}\n"
    catalog = lamps(root, outline)
    assert told(catalog) == []
    assert {one.diagnostic.code for one in catalog.elaborations} == {
        "undocumented-parameter",
        "undocumented-body",
    }


@pytest.mark.parametrize(
    ("name", "line"), [("main.py", "    watts: int = Field(gt=0)"), ("openapi.yaml", "minimum: 2}")]
)
def test_a_comment_on_either_side_silences_a_difference(root, name, line):
    files = {"main.py": CODE, "openapi.yaml": changed(DOCUMENT, "minimum: 1}", "minimum: 2}")}
    files[name] = changed(files[name], line, f"{line}  # unwind-ignore: bound-mismatch -- soon")
    assert told(catalog_of(write_files(root, files))) == []


def test_fixing_all_goes_on_into_what_a_fix_uncovers_and_leaves_what_may_be_meant(root):
    stale = changed(DOCUMENT, "{type: array, items: {$", "{type: string, items: {$")
    stale = changed(stale, "  /lamps/{id}:", "  /gone: {get: {responses: {}}}\n  /lamps/{id}:")
    looser = ("[on, NO, dim]", "[on, NO, dim, dark]")
    catalog = lamps(root, changed(changed(stale, "maxLength: 40", "maxLength: 9"), *looser))
    assert fixing.fix_all(catalog).texts["openapi.yaml"].data.decode() == changed(DOCUMENT, *looser)
    assert (root / "openapi.yaml").read_text().count("/gone") == 1


@pytest.mark.parametrize(
    ("path", "level"), [("/", "info"), ("/docs", "info"), ("/reports/all.json", "warning")]
)
def test_an_undocumented_page_is_only_noted(root, path, level):
    code = express_app("app.post('/a', f);", f"app.get('{path}', f);")
    catalog = catalog_of(write_files(root, {"app.js": code, "openapi.yaml": EXPRESS}))
    assert [one.severity for one in catalog.analysis.diagnostics] == [level]
