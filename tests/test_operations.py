"""Operations, events and config keys in the Spec, and the check `unsafe-method`."""

import json

import pytest

from tests.support import catalog_of, invoke, write_files
from unwind_analysis.operations.deciding import decide
from unwind_analysis.operations.unsafe import unsafe_methods_of
from unwind_analysis.project import Project

HEAD = """\
const express = require("express");
const { eq } = require("drizzle-orm");
const { drizzle } = require("drizzle-orm/libsql");
const { sqliteTable, integer } = require("drizzle-orm/sqlite-core");
const orders = sqliteTable("orders", { id: integer("id").primaryKey(), total: integer("total") });
const db = drizzle(process.env.DATABASE_URL);
// process.env.RETIRED
const app = express();
"""
PRICING = """\
const money = require("money");
const LIMIT = 10000;
function discounted(total) {
  if (total > LIMIT) return total * 0.95;
  return total;
}
function totalOf(order) { return order.total; }
function rebate(total) { return money.convert(total); }
module.exports = { discounted, totalOf, rebate };
"""
SHOP = {
    "services/pricing.js": PRICING,
    "app.js": HEAD
    + """\
const { discounted, totalOf } = require("./services/pricing");
function store(total) { return db.insert(orders).values({ total }); }
async function list(req, res) { res.json(await db.select().from(orders)); }
async function place(req, res) {
  const total = discounted(totalOf(req.body));
  await store(total);
  res.sendStatus(201);
}
app.get("/orders", list);
app.post("/orders", place);
app.get("/health", (req, res) => res.json({ ok: true }));
""",
}


def unwind(*arguments):
    result = invoke(*arguments)
    return result.stdout


def test_each_handler_and_service_function_is_classified_with_its_reason(root):
    decisions = decide(catalog_of(write_files(root, SHOP)))
    assert {one.name: one.verdict[:2] for one in decisions.all} == {
        "GET /health": ("accessor", "only passes values on"),
        "totalOf": ("accessor", "only passes values on"),
        "list": ("crud", "only reads one entity"),
        "store": ("crud", "only creates one entity"),
        "place": ("sequence", "calls the operation discounted"),
        "discounted": ("sequence", "decides on `total > 10000`"),
        "rebate": ("custom", "uses `convert`, which is not modelled"),
    }


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("const rows = await db.select().from(orders); logger.info(rows); send(res, toDto(rows));", "crud"),
        ("const done = await db.delete(orders); if (done.rowsAffected === 0) return send(res, {});", "crud"),
        ("await remove(req.params.id); res.end();", "crud"),
        ("await remove(req.user.id); res.end();", "sequence"),
        ("await remove(req.auth); res.end();", "sequence"),
        ("res.json(await db.select().from(orders).groupBy(orders.total));", "sequence"),
        ("res.json(await db.select().from(orders).where(eq(orders.id, HOUSE_ORDER)));", "sequence"),
        ("await remove(req.params.id); require('mail').send(); res.end();", "custom"),
    ],
)
def test_logging_and_presenting_do_not_make_an_operation(root, body, shape):
    code = f"""{HEAD}
        function send(res, data) {{ res.json(data); }}
        function toDto(row) {{ return row.total > 0 ? {{ total: row.total }} : {{}}; }}
        function remove(id) {{ return db.delete(orders).where(eq(orders.id, id)); }}
        app.post("/a/:id", async (req, res) => {{ {body} }});"""
    (handler,) = decide(catalog_of(write_files(root, {"app.js": code}))).handlers
    assert handler.verdict.shape == shape, handler.verdict.reason


def test_the_spec_has_the_operations_with_neutral_expressions(root):
    data = Project(write_files(root, SHOP)).spec().to_data()
    place, discounted, _ = data["operations"]
    assert (discounted["id"], discounted["parameters"]) == (
        "operation:services/pricing.js:discounted",
        ["total"],
    )
    (condition, _) = discounted["steps"]
    assert (condition["expression"], condition["steps"][0]["expression"]) == ("total > 10000", "total * 0.95")
    calls = {one["name"]: one for one in place["steps"] if one["kind"] == "call"}
    assert (calls["discounted"]["target"], "steps" in calls["discounted"]) == (discounted["id"], False)
    assert calls["store"]["steps"][0]["values"] == {"total": "total"}
    assert (place["writes"], place["endpoints"]) == (
        ["table:app.js:orders"],
        ["endpoint:app.js:POST /orders"],
    )
    handlings = {one["path"] + one["method"]: one["handling"] for one in data["endpoints"]}
    assert handlings["/healthGET"].pop("steps")[0]["expression"] == "{ok: true}"
    assert handlings["/ordersGET"].pop("steps")[0]["query"] == {"gives": "many"}
    assert handlings == {
        "/healthGET": {"kind": "accessor"},
        "/ordersGET": {"kind": "crud", "action": "read", "entity": "table:app.js:orders"},
        "/ordersPOST": {"kind": "sequence", "operation": place["id"]},
    }
    assert [one["name"] for one in data["configKeys"]] == ["DATABASE_URL"]


def test_the_spec_lists_events(root):
    code = (
        HEAD
        + 'const bus = new (require("events").EventEmitter)();\napp.post("/a", () => { bus.emit("paid"); });'
    )
    (event,) = Project(write_files(root, {"app.js": code})).spec().events
    assert (event.name, event.kind, event.provenance[0].line) == ("paid", "event", 10)


def test_explain_says_why_a_function_was_kept_or_dropped(root):
    write_files(root, SHOP | {"util.js": "function idle() {}"})
    assert "kept as an operation, being a sequence" in unwind("explain", "discounted", root)
    assert "dropped, being a single CRUD shape: it only creates" in unwind("explain", "store", root)
    assert "not classified" in unwind("explain", "idle", root)
    assert "operation    dropped, being a single CRUD" in unwind("explain", "GET /orders", root)


def test_what_people_write_of_operations_survives_a_move_and_a_removal(root):
    file = write_files(root, SHOP) / "docs/unwind/spec.json"

    def rescanned():
        unwind("spec", root, "-o", file)
        return json.loads(file.read_text())

    data = rescanned()
    data["operations"][1] |= {"priority": "SHOULD", "rationale": "Wholesale contract"}
    data["operations"].append({"id": "operation:billing:close", "rule": "Monthly"})
    file.write_text(json.dumps(data))
    (root / "services/pricing.js").rename(root / "services/prices.js")
    write_files(root, {"app.js": SHOP["app.js"].replace("pricing", "prices")})
    _, moved, _, written = rescanned()["operations"]
    assert (moved["rationale"], moved["aliases"]) == ("Wholesale contract", [data["operations"][1]["id"]])
    assert written == data["operations"][-1]
    write_files(
        root, {"services/prices.js": PRICING.replace("  if (total > LIMIT) return total * 0.95;\n", "")}
    )
    assert rescanned()["setAside"]["operations"][0]["priority"] == "SHOULD"
    write_files(root, {"services/prices.js": PRICING})
    back = rescanned()
    assert ("setAside" in back, back["operations"][1]["priority"]) == (False, "SHOULD")


WRITE = "await db.delete(orders);"


@pytest.mark.parametrize(
    ("body", "is_unsafe"),
    [
        (f"{WRITE} res.end();", True),
        (f"if (!req.query.id) return res.sendStatus(404); {WRITE} res.end();", True),
        (f"await db.transaction(async () => {{ {WRITE} }}); res.end();", True),
        (f"if (req.query.purge) {WRITE} res.end();", False),
        (f"if (req.query.cached) return res.json([]); {WRITE} res.end();", False),
        (f"for (const id of req.query.ids) {WRITE} res.end();", False),
        ("await maybe(req.query.id); res.end();", False),
        ("await req.app.locals.cache.save(); res.end();", False),
    ],
)
def test_a_get_is_unsafe_only_if_it_certainly_writes(root, body, is_unsafe):
    code = f"{HEAD}async function maybe(id) {{ if (!id) return; {WRITE} }}\n"
    code += f"app.use(async (req, res, next) => {{ {WRITE} next(); }});\n"
    code += f"const run = async (req, res) => {{ {body} }};\napp.get('/a', run);\napp.post('/a', run);"
    assert len(unsafe_methods_of(catalog_of(write_files(root, {"app.js": code})))) == is_unsafe


def test_an_unsafe_get_gives_the_path_to_its_write(root):
    code = f"{HEAD}async function purge() {{\n  {WRITE}\n}}\n"
    code += "async function reset(req, res) {\n  await purge();\n  res.end();\n}\napp.get('/reset', reset);"
    (found,) = json.loads(unwind("check", write_files(root, {"app.js": code}), "--format", "json"))
    assert found["message"] == "GET /reset deletes orders in reset → purge, but a GET should change nothing."
    assert (found["line"], [one["line"] for one in found["related"]]) == (16, [10, 13])
