"""Drift between the code and a saved Spec."""

import gc
import json
import shutil

import pytest

from tests.support import SHOP, express_app, invoke, write_files
from unwind_analysis import audit, fixing
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.saved import reading
from unwind_analysis.text import Text, apply_edits

SPEC = "docs/unwind/spec.json"
APP, ORDERS, TABLES = "src/app.ts", "src/routes/orders.ts", "src/db/schema.ts"
GET_ORDER = 'ordersRouter.get("/:id", getOrder);'
QUANTITY = '  quantity: integer("quantity").notNull(),\n'


class Shop:
    """The example with a saved Spec. Edits go to buffers, so that each case reuses the last one's work."""

    def __init__(self, root):
        shutil.copytree(SHOP, root, ignore=shutil.ignore_patterns("node_modules", "openapi.yaml"))
        self.project = Project(root)
        self.scanned = Text.of(json.dumps(self.project.spec().to_data(), indent=2))

    def reset(self):
        for path in list(self.project.workspace.open_paths):
            self.project.workspace.set_buffer(path, None)
        self.project.workspace.set_buffer(SPEC, self.scanned)
        return self

    def save(self, data):
        self.project.workspace.set_buffer(SPEC, Text.of(json.dumps(data, indent=2)))

    def data(self):
        return json.loads(self.project.workspace.text(SPEC).data)

    def edit(self, path, old, new):
        text = self.project.workspace.text(path).data.decode()
        assert old in text
        self.project.workspace.set_buffer(path, Text.of(text.replace(old, new)))

    def drift(self):
        self.catalog = Catalog(self.project.analyse(), self.project.details)
        return audit.differences(self.catalog)

    def outline(self):
        return sorted((one.diagnostic.code, one.diagnostic.subject) for one in self.drift())

    def fix(self, differences):
        edits = fixing.edits_of([one.fix for one in differences])
        self.project.workspace.set_buffer(SPEC, apply_edits(self.project.workspace.text(SPEC), edits))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("saved") / "shop")


@pytest.fixture
def shop(example):
    return example.reset()


def endpoint(data, title):
    return next(one for one in data["endpoints"] if f"{one['method']} {one['path']}" == title)


CHANGES = [
    (ORDERS, GET_ORDER, "", "missing-endpoint", "GET /api/orders/{id}", '"/api/orders/{id}"', True),
    (
        APP,
        "  return app;",
        '  app.put("/x", f);\n  return app;',
        "undocumented-endpoint",
        "PUT /x",
        '"/x"',
        False,
    ),
    ("src/config.ts", '"/api"', '"/api/v2"', "missing-endpoint", "/api", '"/api/v2"', True),
    (
        ORDERS,
        '"/:id/pay"',
        '"/:id/settle"',
        "missing-endpoint",
        "POST /api/orders/{id}/pay",
        '"/:id/settle"',
        True,
    ),
    (ORDERS, "min(1)", "min(2)", "bound-mismatch", "NewOrder.quantity", "quantity", True),
    (ORDERS, "min(1)", "min(1).max(9)", "bound-mismatch", "NewOrder.quantity", "quantity", True),
    (ORDERS, "productId: z", "a: z.string(), productId: z", "undocumented-field", "NewOrder.a", "a", True),
    (ORDERS, "status(201)", "status(202)", "status-mismatch", "POST /api/orders response 201", "202", True),
    (APP, '"customer"', '"admin"', "security-mismatch", "GET /api/orders security", None, True),
    (APP, 'requireRole("customer"), ', "", "security-mismatch", "GET /api/orders security", None, False),
    (TABLES, '"price_cents"', '"cents"', "column-mismatch", "products.priceCents", "priceCents", False),
    (
        TABLES,
        '"name").notNull()',
        '"name").notNull().unique()',
        "column-mismatch",
        "products.name",
        "name",
        False,
    ),
    (TABLES, 'Table("products"', 'Table("goods"', "column-mismatch", "products", "products", False),
    (
        TABLES,
        "export const orders",
        'export const a = sqliteTable("a", { b: text("b") });\nexport const orders',
        "undocumented-entity",
        "a",
        "a",
        False,
    ),
    (
        TABLES,
        'default("pending")',
        'default("paid")',
        "lifecycle-mismatch",
        "orders.status at first",
        "status",
        False,
    ),
]


@pytest.mark.parametrize(("path", "old", "new", "code", "subject", "token", "breaks"), CHANGES)
def test_one_change_is_one_finding_which_its_fix_clears(shop, path, old, new, code, subject, token, breaks):
    shop.edit(path, old, new)
    (found,) = shop.drift()
    diagnostic = found.diagnostic
    assert (diagnostic.code, diagnostic.subject, diagnostic.breaks) == (code, subject, breaks)
    assert token in (None, shop.catalog.analysis.source(diagnostic.span))
    assert diagnostic.span.path == SPEC or diagnostic.related[0].span.path == SPEC
    shop.fix([found])
    assert shop.outline() == []


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (TABLES, QUANTITY, "", {"missing-column", "missing-field"}),
        (
            TABLES,
            QUANTITY,
            f'{QUANTITY}  note: text("note"),\n',
            {"undocumented-column", "undocumented-field"},
        ),
        (TABLES, '"pending", "paid"', '"pending", "paid", "sent"', {"lifecycle-mismatch", "enum-mismatch"}),
        (ORDERS, 'order?.status !== "pending"', "!order", {"lifecycle-mismatch"}),
        (ORDERS, "status(422)", "status(400)", {"missing-status"}),
        (ORDERS, "validate(Payment), ", "", {"missing-body", "missing-status"}),
        (ORDERS, "res.json(order);", "res.json(req.query.all ? order : order);", {"undocumented-parameter"}),
    ],
)
def test_the_fixes_of_a_change_bring_the_spec_up_to_date(shop, path, old, new, expected):
    shop.edit(path, old, new)
    found = shop.drift()
    assert sorted(one.diagnostic.code for one in found) == sorted(expected)
    shop.fix(found)
    assert shop.outline() == []


def test_moved_lines_and_renamed_names_are_no_drift(shop):
    assert shop.outline() == []
    for path in (ORDERS, TABLES):
        shop.edit(path, "import", "\n\nimport")
    shop.edit(ORDERS, "payOrder", "settle")
    shop.edit(ORDERS, ":id/pay", ":orderId/pay")
    data = json.loads(json.dumps(shop.data()).replace("src/", "lib/"))
    shop.save(data)
    assert shop.outline() == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ORDERS, GET_ORDER, "ordersRouter.get(pathOfTheDay(), getOrder);"),
        (ORDERS, GET_ORDER, 'ordersRouter.get("/:id", getOrder'),
        (TABLES, '  name: text("name").notNull(),', '  name: text("name".notNull(),'),
    ],
)
def test_what_may_be_out_of_sight_is_not_absent(shop, path, old, new):
    shop.edit(path, old, new)
    assert [code for code, _ in shop.outline() if code.startswith("missing-")] == []


@pytest.mark.parametrize(
    "notes", [{"priority": "DONT"}, {"verdict": {"decision": "drop", "reason": "Unused"}}]
)
def test_what_was_dropped_may_be_gone(shop, notes):
    data = shop.data()
    endpoint(data, "GET /api/orders/{id}").update(notes)
    shop.save(data)
    shop.edit(ORDERS, GET_ORDER, "")
    assert shop.outline() == []


def test_no_fix_loses_what_a_person_wrote(shop):
    data = shop.data()
    endpoint(data, "GET /api/orders/{id}").update(priority="SHOULD", rationale="note 1")
    endpoint(data, "GET /health").update(rationale="note 2")
    orders = next(one for one in data["entities"] if one["name"] == "orders")
    next(one for one in orders["fields"] if one["name"] == "quantity").update(rationale="note 3")
    data["schemas"]["NewOrder"]["properties"]["quantity"]["rationale"] = "note 4"
    data["entities"].append({"name": "Coupon", "rationale": "note 5"})
    shop.save(data)
    shop.edit(ORDERS, GET_ORDER, "")
    shop.edit(APP, "/health", "/api/health")
    shop.edit(TABLES, QUANTITY, "")
    shop.edit(ORDERS, "  quantity: z.number().int().min(1).default(1),\n", "")
    shop.fix(shop.drift())
    assert shop.outline() == []
    fixed = shop.data()
    assert all(f"note {number}" in json.dumps(fixed["setAside"]) for number in (1, 3, 4, 5))
    moved = endpoint(fixed, "GET /api/health")
    assert (moved["rationale"], moved["aliases"]) == ("note 2", ["endpoint:src/app.ts:GET /health"])


def test_a_handwritten_spec_promises_only_what_it_states(shop):
    titles = [(one["method"], one["path"]) for one in shop.data()["endpoints"]]
    data = {"endpoints": [{"method": method, "path": path} for method, path in titles]}
    quantity = {"type": "integer"}
    body = {"properties": {"productId": {}, "quantity": quantity}, "required": ["productId"]}
    endpoint(data, "POST /api/orders").update(request=body, responses={"201": {}})
    shop.save(data)
    assert shop.outline() == []
    fields = [{"name": "name", "type": "string"}, "priceCents"]
    data["entities"] = [{"name": "Product", "table": "products", "fields": fields}, {"table": "orders"}]
    shop.save(data)
    assert shop.outline() == []
    quantity["type"], fields[0]["type"] = "string", "integer"
    shop.save(data)
    assert shop.outline() == [
        ("column-mismatch", "products.name"),
        ("type-mismatch", "POST /api/orders body.quantity"),
    ]
    shop.fix(shop.drift())
    assert shop.outline() == []


@pytest.mark.parametrize("text", ['{"endpoints": [', '{"endpoints": 3}', "[]", '{"schemaVersion": "2.0"}'])
def test_a_broken_spec_gives_one_finding(root, text):
    project = Project(write_files(root, {"app.js": express_app('app.get("/a", f);'), SPEC: text}))
    found = audit.differences(Catalog(project.analyse(), project.details))
    assert [(one.diagnostic.code, one.diagnostic.span.path) for one in found] == [("invalid-document", SPEC)]


def test_the_spec_is_parsed_once_and_only_for_a_finding(shop, monkeypatch):
    shop.save(shop.data())
    parsed, parse = [], reading.parse_tree
    monkeypatch.setattr(reading, "parse_tree", lambda *given: parsed.append(given) or parse(*given))
    assert (shop.drift(), parsed) == ([], [])
    for limit in (1, 2):
        shop.edit(ORDERS, f"min({limit})", f"min({limit + 1})")
        assert (len(shop.drift()), len(parsed)) == (1, 1)


def test_check_takes_a_spec_from_anywhere_and_a_rescan_accepts_its_fixes(root, tmp_path):
    def unwind(*arguments):
        result = invoke(*arguments)
        gc.enable()
        return result

    file = tmp_path / "promised.json"
    write_files(root, {"app.js": express_app('app.get("/a", f);')})
    unwind("spec", root, "-o", file)
    write_files(root, {"app.js": express_app('app.get("/b", g);')})
    found = json.loads(unwind("check", root, "--spec", file, "--format", "json").stdout)
    assert sorted(one["code"] for one in found) == ["missing-endpoint", "undocumented-endpoint"]
    assert unwind("check", root, "--spec", file, "--fix").exit_code == 0
    write_files(root, {"app.js": express_app('app.get("/c", h);')})
    assert unwind("spec", root, "-o", file).exit_code == 0


def test_a_half_typed_prisma_schema_has_lost_nothing(root):
    schema = "model Tag {\n  id Int @id // :)\n  name String\n}\n"
    project = Project(
        write_files(root, {"app.js": express_app('app.get("/a", f);'), "schema.prisma": schema})
    )
    project.workspace.set_buffer(SPEC, Text.of(json.dumps(project.spec().to_data())))
    edits = [("Tag {", "Tag", 0), ("name String", "name", 0), ("@id", "@default(", 0), ("name String", "", 1)]
    for old, new, count in edits:
        project.workspace.set_buffer("schema.prisma", Text.of(schema.replace(old, new)))
        assert len(audit.differences(Catalog(project.analyse(), project.details))) == count
