"""The saved Spec: reading it, scanning over it, and reviewing."""

import codecs
import json
from datetime import date

import pytest
import yaml

from tests.support import express_app, in_process, write_files
from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.saved.reading import SavedError, read_saved, read_saved_file
from unwind_analysis.text import Text
from unwind_server.documents import BLANK_CHECKSUM, text_checksum, to_text

SPEC = "docs/unwind/spec.json"
PAY = 'router.post("/orders/:id/pay", (req, res) => res.json({ paid: req.body.amount }));'
LIST = 'router.get("/orders", (req, res) => res.status(400).json({ error: "no" }));'
TAGS = 'router.get("/tags", (req, res) => res.status(404).json({ error: "none" }));'
ORDER = "model Order {\n  id Int @id\n  total Int\n  note String\n}\n"


def write_app(root, *routes, prefix="/api", file="routes"):
    for old in root.glob("*.js"):
        old.unlink()
    router = ['const router = require("express").Router();', *routes, "module.exports = router;"]
    files = {
        "app.js": express_app(f'app.use("{prefix}", require("./{file}"));'),
        f"{file}.js": "\n".join(router),
    }
    return write_files(root, files)


@pytest.fixture
def unwind(root, monkeypatch):
    """Run a command in a small project. A refusal is returned as its message."""
    write_files(write_app(root, PAY, LIST, TAGS), {"schema.prisma": ORDER})
    monkeypatch.chdir(root)
    return in_process


def load(root):
    return json.loads((root / SPEC).read_text())


def named(nodes, ending):
    return next(one for one in nodes if one.get("path", one.get("name")).endswith(ending))


def items(unwind, *more):
    return {one["subject"]: one for one in json.loads(unwind("review", "--format", "json", *more))}


HAND_WRITTEN = """\
schemaVersion: 1.0
endpoints:
  - method: post
    path: /orders/:id
    priority: don't
    parameters: [id, {name: dry, required: yes}]
    responses:
      200: {enum: [on, NO]}
      404:
    owner: billing
entities:
  - table: orders
    fields: [{name: id, type: int, pk: true}, {name: state, type: "enum(new, paid)"}]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_hand_written_spec_reads_as_it_was_meant(root, encoding):
    write_files(root, {"spec.yaml": HAND_WRITTEN.replace("\n", "\r\n").encode(encoding)})
    saved = read_saved_file(root / "spec.yaml")
    [endpoint], [entity] = saved.spec.endpoints, saved.spec.entities
    assert (endpoint.id, endpoint.priority, endpoint.owner) == (
        "endpoint::POST /orders/{id}",
        "DONT",
        "billing",
    )
    assert [(one.location, one.required) for one in endpoint.parameters] == [("path", True), ("query", True)]
    assert endpoint.responses == {"200": {"enum": ["on", "NO"]}, "404": {}}
    assert [(one.type, one.primary, one.values) for one in entity.fields] == [
        ("integer", True, None),
        ("enum", False, ["new", "paid"]),
    ]
    assert saved.text.slice(*saved.span("endpoints", 0, "path")[1:]) == "/orders/:id"


BOMB = "endpoints: []\na0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("s.json", '{\n"schemaVersion": "2.0"}', "s.json:2: its schemaVersion is 2.0"),
        ("s.json", '{"endpoints": [\n{},\n]}', "s.json:2: JSON allows no comma"),
        ("s.json", '{"endpoints": [],\n"endpoints": []}', 's.json:2: the key "endpoints" is repeated'),
        ("s.json", '{"endpoints": ' + "[" * 100_000, "nested more than"),
        ("s.json", '{"openapi": "3.1.0"}', "s.json:1: it is not a Spec"),
        ("s.yaml", "endpoints:\n- path: /a\n", "s.yaml:2: endpoints[0].method is missing"),
        (
            "s.yaml",
            "entities:\n- name: A\n  priority: high\n",
            "s.yaml:3: entities[0].priority should be 'MUST'",
        ),
        (
            "s.yaml",
            "entities: []\nsetAside:\n  endpoints: 3\n",
            "s.yaml:3: setAside.endpoints should be a list",
        ),
        ("s.yaml", BOMB, "its aliases expand"),
    ],
    ids=range(9),
)
def test_a_fault_is_named_with_its_line(path, text, message):
    with pytest.raises(SavedError) as raised:
        read_saved(path, Text.of(text))
    assert message in str(raised.value)


def test_additions_follow_a_move_are_set_aside_and_come_back(unwind, root):
    unwind("spec", "-o", SPEC)
    data = load(root)
    pay, [order] = named(data["endpoints"], "/pay"), data["entities"]
    pay |= {"priority": "SHOULD", "rationale": "Für 😀", "x-team": None}
    pay["provenance"].append("interview:ops:2026-01-02")
    pay["request"]["properties"]["amount"]["examples"] = [5]
    pay["parameters"][0]["description"] = "Its key"
    named(order["fields"], "note")["priority"] = "DONT"
    data["endpoints"].append({"method": "PUT", "path": "/planned", "request": {"$ref": "#/schemas/Plan"}})
    data["schemas"]["Plan"] = {"type": "object"}
    data |= {"operations": [{"id": "operation:a.js:discount"}], "owner": "me"}
    (root / SPEC).write_bytes(codecs.BOM_UTF8 + json.dumps(data, indent="\t", sort_keys=True).encode())

    def check(path):
        now = read_saved_file(root / SPEC).data
        moved = named(now["endpoints"], path)
        assert [moved[key] for key in ("priority", "rationale", "x-team")] == ["SHOULD", "Für 😀", None]
        assert moved["provenance"][-1] == pay["provenance"][-1] and moved["aliases"][0] == pay["id"]
        assert moved["request"]["properties"]["amount"]["examples"] == [5]
        assert moved["parameters"][0]["description"] == "Its key"
        assert named(now["entities"][0]["fields"], "note")["priority"] == "DONT"
        assert named(now["endpoints"], "/planned") == data["endpoints"][-1] and "setAside" not in now
        assert all(now[key] == data[key] for key in ("operations", "owner", "schemas"))

    write_app(root, PAY.replace(":id", ":key"), LIST, TAGS, prefix="/v2", file="moved")
    assert "3 nodes moved" in unwind("spec", "-o", SPEC)
    check("/v2/orders/{key}/pay")
    once = (root / SPEC).read_bytes()
    assert (unwind("spec", "-o", SPEC), (root / SPEC).read_bytes()) == ("", once)
    assert once.startswith(codecs.BOM_UTF8 + b"{\n\t") and "Für 😀" in unwind("spec").replace(
        "\\U0001F600", "😀"
    )

    write_files(write_app(root, LIST, TAGS), {"schema.prisma": ORDER.replace("note String", "")})
    report = unwind("spec", "-o", SPEC)
    assert (
        "/v2/orders/{key}/pay has no place" in report and "table:schema.prisma:Order has no place" in report
    )
    assert "has no place" not in unwind("spec", "-o", SPEC)
    write_files(write_app(root, PAY, LIST, TAGS, prefix="/v3"), {"schema.prisma": ORDER})
    assert "2 nodes is back" in unwind("spec", "-o", SPEC)
    check("/v3/orders/{id}/pay")


def test_an_edited_fact_needs_force_which_keeps_additions(unwind, root):
    data = Project(root).spec().to_data() | {"x-unwind-checksum": f"sha256-{BLANK_CHECKSUM}"}
    earlier = to_text(data, is_json=True)
    earlier = earlier.replace(BLANK_CHECKSUM, text_checksum(earlier)).replace('"MUST"', '"SHOULD"')
    write_files(write_app(root, PAY, LIST), {SPEC: earlier})
    assert "refused" not in unwind("spec", "-o", SPEC)
    edited = (root / SPEC).read_text().replace('"auth": "none"', '"auth": "required"')
    write_files(root, {SPEC: edited})
    assert "--force" in unwind("spec", "-o", SPEC) and (root / SPEC).read_text() == edited
    unwind("spec", "-o", SPEC, "--force")
    assert {(one["auth"], one["priority"]) for one in load(root)["endpoints"]} == {("none", "SHOULD")}


def test_a_hand_written_node_merges_unless_the_code_says_otherwise(unwind, root):
    written = (
        "endpoints:\n  # Old apps call it.\n  - {method: get, path: /api/tags, verdict: drop, auth: %s}\n"
    )
    write_files(root, {"s.yaml": written % "required"})
    assert "another auth of endpoint:routes.js:GET /api/tags" in unwind("spec", "-o", "s.yaml")
    write_files(root, {"s.yaml": written % "none"})
    assert [unwind("spec", "-o", "s.yaml") for _ in range(2)] == ["", ""]
    text = (root / "s.yaml").read_text()
    assert named(yaml.safe_load(text)["endpoints"], "/tags")["priority"] == "DONT" and "# Old apps" in text


def test_comments_stay_with_their_nodes(unwind, root):
    unwind("spec", "-o", "s.yaml")
    text = (root / "s.yaml").read_text()
    for path in ("GET /api/tags", "GET /api/orders"):
        line = f"- id: endpoint:routes.js:{path}\n"
        text = text.replace(line, f"# Above {path}\n{line}  rationale: because # Beside {path}\n")
    write_files(write_app(root, TAGS, PAY, prefix="/v2"), {"s.yaml": text.replace("\n", "\r\n").encode()})
    assert "2 comments" in unwind("spec", "-o", "s.yaml")
    once = (root / "s.yaml").read_bytes()
    assert b"# Above GET /api/tags\r\n- id: endpoint:routes.js:GET /v2/tags\r\n" in once
    assert b"because # Beside GET /api/tags\r\n" in once and once.count(b"\n") == once.count(b"\r\n")
    assert once.endswith(b"# Beside GET /api/orders (endpoint:routes.js:GET /api/orders)\r\n")
    assert (unwind("spec", "-o", "s.yaml"), (root / "s.yaml").read_bytes()) == ("", once)


def test_a_confirmation_lasts_until_the_fact_changes(unwind, root):
    listed = items(unwind)
    assert sorted(listed) == [
        "POST /api/orders/{id}/pay body",
        "POST /api/orders/{id}/pay response 200",
        "error response {error}",
    ]
    body, errors = listed["POST /api/orders/{id}/pay body"], listed["error response {error}"]
    assert (body["path"], body["line"], len(errors["endpoints"])) == ("routes.js", 2, 2)
    assert "--reason" in unwind("review", "--confirm", body["id"], "--reason", " ")
    assert (
        "no item" in unwind("review", "--confirm", "0000000", "--reason", "x")
        and not (root / "docs").exists()
    )
    assert "reported as drift" in unwind("review", "--confirm", body["id"], "--reason", "Asked the team")
    assert "drift" not in unwind(
        "review", "--confirm", errors["id"], "--reason", "Standard", "--origin", "ann"
    )
    assert load(root)["confirmations"][0]["provenance"] == [{"origin": "ann", "date": str(date.today())}]

    write_app(root, PAY, LIST, TAGS, prefix="/v2", file="moved")
    assert list(items(unwind)) == ["POST /v2/orders/{id}/pay response 200"]
    assert "refused" not in unwind("spec", "-o", SPEC)
    write_app(root, PAY.replace("amount", "cents"), LIST, TAGS, prefix="/v2", file="moved")
    assert "confirmed: Asked the team" in items(unwind)["POST /v2/orders/{id}/pay body"]["message"]
    unwind("review", "--withdraw", errors["id"])
    assert "error response {error}" in items(unwind) and "confirmations" not in load(root)


def test_verdicts_are_stored_and_withdrawn_without_a_trace(unwind, root):
    unwind("spec", "-o", SPEC)
    before = (root / SPEC).read_text().replace('"MUST"', '"SHOULD"')
    write_files(write_app(root, PAY, LIST, TAGS, TAGS.replace("get", "put")), {SPEC: before})
    nodes = ["post /api/orders/{x}/pay", "PUT /api/tags", "Order", "Order.note"]
    unwind("review", "--verdict", "drop", *(f"--node={one}" for one in nodes), "--reason", "Unused")
    data = load(root)
    assert named(data["endpoints"], "/pay")["priority"] == data["entities"][0]["priority"] == "DONT"
    assert len(data["endpoints"]) == 3 and data["setAside"]["endpoints"][0]["verdict"]["reason"] == "Unused"
    assert list(items(unwind)) == ["error response {error}"] and len(items(unwind, "--decided")) == 4
    unwind("review", "--verdict", "keep", "--node", nodes[0], "--reason", "Used after all")
    assert named(load(root)["endpoints"], "/pay")["priority"] == "SHOULD"
    unwind("review", *(f"--withdraw={one}" for one in nodes))
    assert (root / SPEC).read_text() == before
    assert "has no verdict" in unwind("review", "--withdraw", "Order")


def test_a_confirmed_difference_is_no_longer_reported(unwind, root):
    route = 'router.post("/a", (req, res) => res.send(z.object({ k: z.enum(["a"]) }).parse(req.body) && ""));'
    schema = {"type": "object", "required": ["k"], "properties": {"k": {"type": "string"}}}
    operation = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    described = {"openapi": "3.1.0", "paths": {"/api/a": {"post": operation}}}
    write_files(
        write_app(root, 'const { z } = require("zod");', route), {"openapi.json": json.dumps(described)}
    )
    [item] = items(unwind, "--kind", "difference").values()
    unwind("review", "--confirm", item["id"], "--reason", "More will come")
    project = Project(root)
    left = audit.differences(Catalog(project.analyse(), project.details))
    assert item["message"] not in [one.diagnostic.message for one in left]


def test_a_broken_or_linked_spec_is_never_written_over(unwind, root, tmp_path):
    write_files(root, {SPEC: '{"endpoints": [\n<<<<<<< HEAD {"rationale": "x"}'})
    verdict = ("review", "--verdict", "keep", "--node", "Order", "--reason", "x")
    assert all(f"{SPEC}:2:" in unwind(*one) for one in (verdict, ("spec", "-o", SPEC), ("spec",)))
    assert "spec.json.1.bak" in unwind("spec", "-o", SPEC, "--force")
    (root / SPEC).unlink()
    (root / SPEC).symlink_to(tmp_path / "elsewhere.json")
    assert "leads out of the project" in unwind(*verdict) and not (tmp_path / "elsewhere.json").exists()
