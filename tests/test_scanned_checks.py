import itertools
import random
import sqlite3

import pytest

from tests.support import catalog_of, write_files
from unwind_analysis import ir
from unwind_analysis.contracts.evaluating import Evaluator
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.domain.check_rules import rule_of
from unwind_analysis.shapes.entities import Column
from unwind_analysis.storing import Storer
from unwind_model.spec import Entity, Spec

FLASK = {"app.py": "from flask import Flask\napp = Flask(__name__)\n@app.get('/')\ndef home(): return ''\n"}
EXPRESS = {
    "package.json": '{"dependencies": {"express": "4", "drizzle-orm": "1", "typeorm": "1", "prisma": "6"}}',
    "app.ts": 'import express from "express";\nconst app = express();\napp.get("/", (q, r) => r.end());\n',
}
RAILS = {
    "Gemfile": 'gem "rails"\n',
    "config/application.rb": "module Shop\n  class Application < Rails::Application\n  end\nend\n",
    "config/routes.rb": 'Rails.application.routes.draw do\n  get "/a", to: "a#b"\nend\n',
}
SQL = """CREATE TABLE items (
  id int PRIMARY KEY,
  price int NOT NULL CHECK (price > 0),
  cost int CONSTRAINT cheap CHECK (cost < 10),
  old int CHECK (old > 0),
  code text NOT NULL CHECK (code ~ '^a'),
  stock int NOT NULL CHECK (stock > 5),
  CONSTRAINT margin CHECK (cost <= price)
);
ALTER TABLE items DROP CONSTRAINT cheap, DROP COLUMN old, DROP CONSTRAINT items_stock_check;
ALTER TABLE items RENAME COLUMN price TO cents;
ALTER TABLE items ADD CONSTRAINT few CHECK (stock BETWEEN 0 AND 9);
ALTER TABLE items ADD CONSTRAINT later CHECK (stock > 1) NOT VALID;
"""
SQLALCHEMY = """from sqlalchemy import CheckConstraint, Column, Integer, text
from sqlalchemy.orm import declarative_base
Base = declarative_base()
class Item(Base):
    __tablename__ = "items"
    id = Column(Integer, primary_key=True)
    low = Column(Integer, CheckConstraint("low >= 0"), nullable=False)
    high = Column("high_mark", Integer)
    __table_args__ = (
        CheckConstraint(text("low <= high_mark"), name="ordered"),
        CheckConstraint(high.is_not(None) | (low != 3)),
    )
"""
DJANGO = """from django.db import models
from django.db.models import F, Q
MOST = 9
class Item(models.Model):
    stock = models.PositiveIntegerField(null=True)
    low = models.IntegerField()
    high = models.IntegerField(null=True, db_column="top")
    name = models.CharField(max_length=5)
    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(low__lte=F("high") + 1) | Q(low=MOST), name="a"),
            models.CheckConstraint(check=~Q(high__gt=3) & Q(name__in=["a", "b'"]), name="b"),
            models.CheckConstraint(condition=Q(name__regex="^a"), name="c"),
        ]
"""
DRIZZLE = """import { sql } from "drizzle-orm";
import { check, integer, pgTable } from "drizzle-orm/pg-core";
export const items = pgTable("items", { priceCents: integer("price_cents").notNull() }, (t) => [
  check("positive", sql`${t.priceCents} > 0`),
  check("limited", sql`${t.priceCents} < ${limit()}`),
]);
"""
TYPEORM = """import { Check, Column, Entity, PrimaryGeneratedColumn } from "typeorm";
@Entity()
@Check("adult", `"age" >= 18`)
export class Person {
  @PrimaryGeneratedColumn() id: number;
  @Column() age: number;
}
"""
PRISMA = {
    "prisma/schema.prisma": "model Item {\n  id Int @id\n  price Int\n}\n",
    "prisma/migrations/1_a/migration.sql": 'CREATE TABLE "Item" ("id" int, "price" int CHECK ("price" > 0));',
}
GORM = {
    "go.mod": "module shop\nrequire gorm.io/gorm v1.25.0\nrequire github.com/gin-gonic/gin v1.9.0\n",
    "main.go": """package main
import ("github.com/gin-gonic/gin"; "gorm.io/gorm")
type Item struct {
\tgorm.Model
\tAge int `gorm:"not null;check:adult,age IN (18,19)"`
}
func main() { gin.Default().GET("/", func(c *gin.Context) {}) }
""",
}
JPA = {
    "src/main/java/App.java": """import org.springframework.web.bind.annotation.*;
@RestController class App { @GetMapping("/") String home() { return ""; } }
""",
    "src/main/java/Item.java": """import jakarta.persistence.*;
@Entity @org.hibernate.annotations.Check(constraints = "unit_price > 0")
@Table(check = @CheckConstraint(name = "few", constraint = "stock < 9"))
class Item { @Id Long id; int unitPrice; Integer stock; }
""",
}
RAILS_SCHEMA = """ActiveRecord::Schema[7.1].define(version: 1) do
  create_table "items" do |t|
    t.string "kind", null: false
    t.integer "price"
    t.check_constraint "kind::text = ANY (ARRAY['a'::character varying, 'b'::character varying]::text[])"
  end
  add_check_constraint "items", "price > 0", name: "positive"
end
"""
CASES = {
    "sql": (
        FLASK | {"schema.sql": SQL},
        [
            ("cents > 0", 3),
            (None, 6),
            ("cost is None or cost <= cents", 8),
            ("stock >= 0 and stock <= 9", 12),
        ],
    ),
    "sqlalchemy": (
        FLASK | {"models.py": SQLALCHEMY},
        [("low >= 0", 7), ("high is None or low <= high", 10), ("high is not None or low != 3", 11)],
    ),
    "django": (
        FLASK | {"shop/models.py": DJANGO, "requirements.txt": "django\nflask\n"},
        [
            ("stock is None or stock >= 0", 5),
            ("high is None or low <= (high + 1) or low == 9", 11),
            ("(high is None or high <= 3) and name in ['a', \"b'\"]", 12),
            (None, 13),
        ],
    ),
    "drizzle": (EXPRESS | {"schema.ts": DRIZZLE}, [("priceCents > 0", 4), (None, 5)]),
    "typeorm": (EXPRESS | {"person.ts": TYPEORM}, [("age >= 18", 3)]),
    "prisma": (EXPRESS | PRISMA, [("price > 0", 1)]),
    "gorm": (GORM, [("Age in [18, 19]", 5)]),
    "jpa": (JPA, [("unitPrice > 0", 2), ("stock is None or stock < 9", 3)]),
    "rails": (
        RAILS | {"db/schema.rb": RAILS_SCHEMA},
        [("kind in ['a', 'b']", 5), ("price is None or price > 0", 7)],
    ),
}
COLUMNS = [
    Column(name=name, column=name, type="integer", at=ir.Site("", (), 0), is_nullable=name != "c")
    for name in "abc"
]


@pytest.mark.parametrize("library", CASES)
def test_checks_are_read_where_they_are_declared(root, library):
    files, expected = CASES[library]
    write_files(root, files)
    (entity,) = Storer(catalog_of(root)).domain()[0]
    assert [(one.get("rule"), one["provenance"][0]["line"]) for one in entity.checks] == expected
    contracts = read_contracts(Spec(entities=[entity]))
    read = [one for one in contracts.invariants if not one.implied]
    assert [one.text for one in read if one.expression] == [rule for rule, _ in expected if rule]
    assert not contracts.faults


@pytest.mark.parametrize("sql", ["a / 2 > 1", "a % 2 = 0", "a = 'x'", "d > 1", "a IN (SELECT 1)", "a >", "a"])
def test_what_cannot_be_said_exactly_has_no_rule(sql):
    assert rule_of(sql, COLUMNS) is None


def random_condition(chance, depth):
    def term():
        return chance.choice(["a", "b", "c", "1", "-1", "(a + c)", "COALESCE(b, 0)", "ABS(a)", "NULL"])

    def inner():
        return f"({random_condition(chance, depth - 1)})"

    forms = [
        lambda: f"{term()} {chance.choice(['=', '<>', '<', '<=', '>', '>='])} {term()}",
        lambda: f"{chance.choice('abc')} IS {chance.choice(['', 'NOT '])}NULL",
        lambda: f"{term()} {chance.choice(['', 'NOT '])}IN ({term()}, {term()})",
        lambda: f"{term()} {chance.choice(['', 'NOT '])}BETWEEN {term()} AND {term()}",
        lambda: f"NOT {inner()}",
        lambda: f"{inner()} {chance.choice(['AND', 'OR', 'AND', 'OR', '=', '<>'])} {inner()}",
        lambda: f"{inner()} IS {chance.choice(['TRUE', 'FALSE', 'NOT TRUE', 'NOT FALSE'])}",
    ]
    return chance.choice(forms[4:] if depth else forms[:4])()


def test_a_rule_holds_of_the_rows_that_sqlite_accepts():
    chance, database = random.Random(11), sqlite3.connect(":memory:")
    fields = [{"name": one.name, "type": "integer", "nullable": one.is_nullable} for one in COLUMNS]
    for number in range(120):
        sql = random_condition(chance, number % 3)
        entity = Entity(id="t", name="T", fields=fields, checks=[{"rule": rule_of(sql, COLUMNS)}])
        (clause,) = read_contracts(Spec(entities=[entity])).invariants
        database.execute(f"CREATE TABLE t{number} (a, b, c, CHECK ({sql}))")
        for row in itertools.product([None, -1, 1], [None, 0, 1], [0, 1]):
            is_kept = database.execute(f"INSERT OR IGNORE INTO t{number} VALUES (?, ?, ?)", row).rowcount == 1
            state = {"T": {1: dict(zip("abc", row, strict=True))}}
            assert Evaluator(state).holds(clause.of_all_rows) == is_kept, (sql, row, clause.text)
    database.close()
