import json
import shutil
from pathlib import Path

import pytest

from tests.support import in_process, invoke, write_files
from unwind_analysis.contracts.presence import has_written_contracts
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.project import Project
from unwind_model.spec import CHECKSUM_KEY, Spec
from unwind_server.saving.checksums import with_checksum

SHOP = Path(__file__).parent.parent / "examples" / "shop"
SCHEMA = """
import { sql } from "drizzle-orm";
import { check, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
export const accounts = sqliteTable("accounts", {
  id: integer("id").primaryKey({ autoIncrement: true }),
  name: text("name").notNull().unique(),
  note: text("note"),
  balance: integer("balance").notNull().default(0),
  level: integer("level").notNull().default(1),
}, (t) => [check("level", sql`${t.level} <= 5`)]);
export const cards = sqliteTable("cards", {
  id: integer("id").primaryKey({ autoIncrement: true }),
  accountId: integer("account_id").notNull().references(() => accounts.id),
  most: integer("most").notNull(),
});
"""
EXPRESS = """
import { and, eq, gte } from "drizzle-orm";
import { drizzle } from "drizzle-orm/libsql";
import express from "express";
import { hash } from "some-library";
import { z } from "zod";
import { accounts, cards } from "./schema";
const db = drizzle("file:a.db");
const app = express();
const Amount = z.object({ amount: z.number().int().positive().max(500) });
const Edit = z.object({ note: z.string().nullable().optional(), level: z.number().int().optional() });
const Card = z.object({ accountId: z.number().int() });

app.post("/:id/withdraw", async (req, res) => {
  const { amount } = Amount.parse(req.body);
  const [account] = await db.select().from(accounts).where(eq(accounts.id, Number(req.params.id)));
  if (!account) return res.status(404).end();
  if (amount > account.balance) {
    res.status(409).end();
    return;
  }
  await db.update(accounts).set({ balance: account.balance - amount }).where(eq(accounts.id, account.id));
  res.end();
});
app.post("/:id/forgetful", async (req, res) => {
  const [account] = await db.select().from(accounts).where(eq(accounts.id, Number(req.params.id)));
  if (account.level < 2) {
    res.status(409).end();
  }
  await db.update(accounts).set({ level: account.level - 1 }).where(eq(accounts.id, account.id));
  return res.end();
});
app.post("/:id/reset", async (req, res) => {
  const [row] = await db.update(accounts).set({ level: 1 })
    .where(and(eq(accounts.id, Number(req.params.id)), gte(accounts.level, 3))).returning();
  if (!row) return res.status(412).end();
  res.end();
});
app.patch("/:id", async (req, res) => {
  const data = Edit.parse(req.body);
  await db.update(accounts).set(data).where(eq(accounts.id, Number(req.params.id)));
  res.end();
});
app.post("/:name/sign", async (req, res) => {
  await db.update(accounts).set({ note: hash(req.params.name) }).where(eq(accounts.name, req.params.name));
  res.end();
});
app.post("/:id/secret", async (req, res) => {
  if (!hash(req.params.id)) return res.status(403).end();
  await db.delete(cards).where(eq(cards.id, Number(req.params.id)));
  res.end();
});
app.post("/cards", async (req, res) => {
  const { accountId } = Card.parse(req.body);
  const [account] = await db.select().from(accounts).where(eq(accounts.id, accountId));
  if (!account) return res.status(404).end();
  await db.insert(cards).values({ accountId, most: account.level * 100 });
  res.end();
});
app.get("/cards", async (req, res) => res.json(await db.select().from(cards)));
"""
FASTAPI = """
from fastapi import Depends, FastAPI, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import Column, Integer, String, create_engine
from sqlalchemy.orm import Session, declarative_base
from hooked import Tag
app, Base = FastAPI(), declarative_base()
class Item(Base):
    __tablename__ = "items"
    id = Column(Integer, primary_key=True)
    stock = Column(Integer, nullable=False)
    title = Column(String)
class Order(BaseModel):
    count: int = Field(gt=0)
    title: str | None = None
def session():
    with Session(create_engine("sqlite://")) as db:
        yield db
@app.post("/items/{item_id}/take")
def take(item_id: int, order: Order, db: Session = Depends(session)):
    item = db.get(Item, item_id)
    if item is None:
        raise HTTPException(404)
    item.stock -= order.count
    if item.stock < 0:
        raise HTTPException(409)
    if order.title is not None:
        item.title = order.title
    db.commit()
@app.put("/items/{item_id}")
def upsert(item_id: int, order: Order, db: Session = Depends(session)):
    item = db.get(Item, item_id)
    if item is None:
        db.add(Item(stock=-1))
    else:
        item.stock = order.count
    db.commit()
class Naming(BaseModel):
    title: str = Field(alias="heading")
    stock: int
@app.post("/items")
def make(naming: Naming, db: Session = Depends(session)):
    db.add(Item(**naming.model_dump()))
    db.commit()
@app.post("/tags")
def tag(order: Order, db: Session = Depends(session)):
    db.add(Tag(size=order.count))
    db.commit()
"""
HOOKED = """
from sqlalchemy import Column, Integer
from sqlalchemy.orm import declarative_base, validates
class Tag(declarative_base()):
    __tablename__ = "tags"
    id = Column(Integer, primary_key=True)
    size = Column(Integer)
    @validates("size")
    def doubled(self, key, value): return value * 2
"""


def scanned(folder, files):
    return Project(write_files(folder, files)).spec()


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    package = '{"dependencies": {"express": "5", "drizzle-orm": "1", "zod": "4"}}'
    files = {"package.json": package, "schema.ts": SCHEMA, "app.ts": EXPRESS}
    return scanned(tmp_path_factory.mktemp("bank"), files)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("store"), {"main.py": FASTAPI, "hooked.py": HOOKED})


def contract(spec, name):
    return next(one.contract for one in spec.endpoints if f"{one.method} {one.path}" == name)


def rules(data, key):
    return [(one["rule"], one["status"]) if "status" in one else one["rule"] for one in data.get(key, ())]


def operations(spec, **invariants):
    data = spec.to_data()
    for entity in data["entities"]:
        entity["invariants"] = invariants.get(entity["name"])
    contracts = read_contracts(Spec.model_validate(data))
    assert not contracts.faults
    assert all(one.expression for operation in contracts.operations for one in operation.clauses)
    return {one.name: one for one in contracts.operations}


def test_bounds_guards_and_writes_have_their_lines(bank):
    data = contract(bank, "POST /{id}/withdraw")
    assert [one["rule"] for one in data["requires"]] == [
        "input.amount > 0",
        "input.amount <= 500",
        "input.amount <= self.balance",
    ]
    assert rules(data, "ensures") == ["self.balance == old(self.balance - input.amount)"]
    clauses = [*data["requires"], *data["ensures"]]
    assert [one["provenance"][0]["line"] for one in clauses] == [9, 9, 17, 21]
    assert [one["evidence"] for one in clauses] == ["validator", "validator", "evaluation", "evaluation"]
    assert (data["by"], data["requires"][2]["status"], data.get("reason")) == ("id", 409, None)
    assert contract(bank, "GET /cards") is None


def test_a_filter_of_a_write_is_a_guard(bank):
    assert rules(contract(bank, "POST /{id}/reset"), "requires") == [("self.level >= 3", 412)]


def test_a_patch_tells_null_from_what_was_not_sent(bank):
    assert rules(contract(bank, "PATCH /{id}"), "ensures") == [
        "self.note == old(input.note if input.note_is_sent else self.note)",
        "self.level == old(coalesce(input.level, self.level))",
    ]


def test_another_row_is_reached_through_its_input(bank):
    data = contract(bank, "POST /cards")
    assert data["input"] == {"accountId": "accounts"}
    assert rules(data, "requires") == [("input.accountId in accounts", 404)]
    assert "self.most == old(input.accountId.level * 100)" in rules(data, "ensures")


def test_a_field_is_checked_after_it_was_set(store):
    data = contract(store, "POST /items/{item_id}/take")
    assert rules(data, "requires") == [("input.count > 0", 422), ("(self.stock - input.count) >= 0", 409)]
    assert rules(data, "ensures") == [
        "self.stock == old(self.stock - input.count)",
        "self.title == old(coalesce(input.title, self.title))",
    ]


def test_what_is_not_understood_has_a_reason_and_no_false_clause(bank, store):
    found = operations(bank) | operations(store)
    problems = {name: one.problem for name, one in found.items() if one.problem}
    assert problems.keys() == {
        "POST /{id}/forgetful",
        "POST /{id}/secret",
        "PUT /items/{item_id}",
        "POST /tags",
    }
    assert problems["POST /{id}/forgetful"] == "it may write after it has answered"
    assert "guard `not hash(path.id)`" in problems["POST /{id}/secret"]
    assert "hooks" in problems["POST /tags"]
    assert not rules(contract(bank, "POST /{id}/forgetful"), "requires")
    assert not rules(contract(store, "POST /tags"), "ensures")
    assert all(one.is_scanned for one in found.values())
    assert not has_written_contracts(bank)


def test_an_unknown_value_matters_only_to_rules_that_read_it(bank):
    assert not operations(bank, accounts=["balance >= 0"])["POST /{name}/sign"].problem
    assert "`note`" in operations(bank, accounts=["note != ''"])["POST /{name}/sign"].problem


def test_a_field_that_is_sent_under_an_alias_is_not_taken_for_unset(store):
    data = contract(store, "POST /items")
    assert (rules(data, "ensures"), list(data["unsure"])) == (["self.stock == input.stock"], ["title"])


def test_a_damaged_contract_is_no_fault_of_the_users(bank):
    data = bank.to_data()
    for number, one in enumerate(one for one in data["endpoints"] if "contract" in one):
        one["contract"][["input", "requires", "unsure", "changes", "by", "action", "ensures"][number]] = [
            {"a": 1},
            7,
        ]
    contracts = read_contracts(Spec.model_validate(data))
    assert not contracts.faults
    assert any("cannot be read" in one.problem for one in contracts.operations)


def proved(tmp_path, spec, **invariants):
    data = spec.to_data()
    for entity in data["entities"]:
        entity["invariants"] = invariants.get(entity["name"], [])
    (tmp_path / "spec.json").write_text(json.dumps(data))
    return invoke("prove", tmp_path / "spec.json")


def test_the_database_refuses_what_fails_a_check(bank, tmp_path):
    kept = [one for one in bank.endpoints if one.method == "PATCH"]
    spec = bank.model_copy(update={"endpoints": kept})
    assert proved(tmp_path, spec, accounts=["level < 6"]).exit_code == 0
    assert proved(tmp_path, spec, accounts=["level < 5"]).exit_code == 1


@pytest.fixture
def shop(root):
    shutil.copytree(SHOP, root, dirs_exist_ok=True)
    path = root / "docs/unwind/spec.json"
    in_process("spec", root, "-o", path)
    return path


def edited(path, change):
    data = json.loads(path.read_text())
    change(data, next(one for one in data["entities"] if one["name"] == "orders"))
    path.write_text(json.dumps(data, indent=2))


def test_an_invariant_is_held_against_the_code_and_survives_a_rescan(root, shop):
    assert invoke("prove", shop).exit_code == 0
    edited(shop, lambda _, orders: orders.update(invariants=["quantity <= 100"]))
    result = invoke("prove", shop)
    assert result.exit_code == 1
    assert "`POST /api/orders` can break the invariant `quantity <= 100`" in result.output
    source = root / "src/routes/orders.ts"
    source.write_text(source.read_text().replace(".min(1)", ".min(1).max(100)"))
    assert not in_process("spec", root, "-o", shop).startswith("refused")
    contracts = read_contracts(Spec.model_validate_json(shop.read_text()))
    assert [one.text for one in contracts.invariants if one.is_written] == ["quantity <= 100"]
    assert not any(one.is_implied for one in contracts.operations)
    result = invoke("prove", shop)
    assert (result.exit_code, "unknown" in result.output) == (0, False)


def test_an_earlier_spec_is_rescanned_and_keeps_its_own_keys(root, shop):
    def as_earlier(data, orders):
        for one in data["endpoints"]:
            one.pop("contract", None)
        del data[CHECKSUM_KEY]
        data.update(with_checksum(data))
        orders["checks"] = ["ask accounting"]
        next(one for one in data["endpoints"] if one["method"] == "POST")["contract"] = "see the wiki"

    edited(shop, as_earlier)
    assert "spec.json" not in in_process("check", root)
    assert not in_process("spec", root, "-o", shop).startswith("refused")
    data = json.loads(shop.read_text())
    assert [one["checks"] for one in data["entities"] if "checks" in one] == [["ask accounting"]]
    assert data["setAside"]["endpoints"][0]["contract"] == "see the wiki"
    assert sum("requires" in one.get("contract", ()) for one in data["endpoints"]) == 3
