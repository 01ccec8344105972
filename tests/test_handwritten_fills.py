"""Fills by convention in projects that no kit made. The flow of the result must be the shape's."""

import shutil

import pytest

from tests.support import SHOP, catalog_of, write_files
from unwind_analysis.text import apply_edits
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.filling.answers import edits_for
from unwind_play.handwritten import code_for_hole
from unwind_play.holes import HoleIndex
from unwind_play.insert_handler import insert_handler

JS_HOLE = '\n  // @unwind-hole id=h\n  throw new Error("unwind-hole: h");\n  // @unwind-hole-end\n'
PY_HOLE = (
    '\n    # @unwind-hole id=h\n    raise NotImplementedError("unwind-hole: h")\n    # @unwind-hole-end\n'
)
PRISMA = """
datasource db {
  provider = "sqlite"
}
model Book {
  id Int @id
  title String
}
"""
CLIENT = """import { PrismaClient } from "@prisma/client";
const prisma = new PrismaClient();
const first = () => prisma.book.findFirst();
"""
NODE = {
    "express": ('import express from "express";\nconst app = express();', "(req, res)", ""),
    "fastify": ('import Fastify from "fastify";\nconst app = Fastify();', "async (request, reply)", ""),
    "hono": ('import { Hono } from "hono";\nconst app = new Hono();', "(c)", ""),
    "koa": (
        'import Koa from "koa";\nimport Router from "@koa/router";\nconst app = new Router();',
        "async (ctx)",
        "new Koa().use(app.routes());",
    ),
}
FLASK = """from flask import Flask
from flask_sqlalchemy import SQLAlchemy
app = Flask(__name__)
db = SQLAlchemy(app)
class Book(db.Model):
    id = db.Column(db.Integer, primary_key=True)
def save():
    db.session.commit()
"""
FASTAPI = """from fastapi import Depends, FastAPI
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
app = FastAPI()
class Base(DeclarativeBase): ...
class Book(Base):
    __tablename__ = "books"
    id: Mapped[int] = mapped_column(primary_key=True)
"""


def project(stack, verb, has_key):
    if stack in NODE:
        head, parameters, tail = NODE[stack]
        route = f'app.{verb}("/books{"/:id" * has_key}", {parameters} => {{{JS_HOLE}}});'
        return {"schema.prisma": PRISMA, "app.ts": f"{CLIENT}{head}\n{route}\n{tail}\n"}
    if stack == "flask":
        return {
            "app.py": f'{FLASK}@app.{verb}("/books{"/<id>" * has_key}")\ndef view({"id" * has_key}):{PY_HOLE}'
        }
    if stack == "fastapi":
        parameters = "id: int, " * has_key + "db: Session = Depends(Session)"
        return {
            "app.py": f'{FASTAPI}@app.{verb}("/books{"/{id}" * has_key}")\ndef view({parameters}):{PY_HOLE}'
        }
    if stack == "django":
        view = f"@require_http_methods(['{verb.upper()}'])\ndef view(request{', id' * has_key}):{PY_HOLE}"
        return {
            "settings.py": 'ROOT_URLCONF = "urls"\nINSTALLED_APPS = ["shelf"]',
            "shelf/models.py": "from django.db import models\nclass Book(models.Model):\n    pass",
            "urls.py": "from django.urls import path\nfrom shelf.models import Book\n"
            f"from django.views.decorators.http import require_http_methods\n{view}"
            f'urlpatterns = [path("books{"/<int:id>" * has_key}", view)]\n',
        }
    action = f"  def a{PY_HOLE.replace('NotImplementedError', '')}  end\n"
    route = f'{verb} "books{"/:id" * has_key}", to: "books#a"'
    return {
        "Gemfile": "",
        "config/routes.rb": f"Rails.application.routes.draw do\n  {route}\nend",
        "db/schema.rb": 'ActiveRecord::Schema.define do\n  create_table "books" do |t|\n  end\nend',
        "app/models/book.rb": "class Book < ActiveRecord::Base\nend",
        "app/controllers/books_controller.rb": f"class BooksController < ActionController::API\n{action}end",
    }


def fill(root):
    catalog = catalog_of(root)
    ((path, found),) = HoleIndex().update(catalog.analysis.texts).items()
    code, text = code_for_hole(found.holes[0], catalog), catalog.analysis.texts[path]
    (root / path).write_bytes(apply_edits(text, edits_for(found.holes[0], text, code)).data)


def effects(root, title):
    catalog = catalog_of(root)
    (route,) = (one for one in catalog.analysis.routing.routes if one.title == title)
    steps = list(catalog.flow(route).walk())
    return {one.action for one in steps if one.kind == "write"}, {one.status for one in steps if one.status}


@pytest.mark.parametrize("stack", [*NODE, "flask", "fastapi", "django", "rails"])
@pytest.mark.parametrize(
    ("title", "writes", "status"),
    [
        ("GET /books", set(), "200"),
        ("GET /books/{id}", set(), "200"),
        ("DELETE /books/{id}", {"delete"}, "204"),
    ],
)
def test_a_list_a_read_and_a_delete(stack, title, writes, status, root):
    fill(write_files(root, project(stack, title.split()[0].lower(), "{" in title)))
    written, statuses = effects(root, title)
    assert (written, status in statuses) == (writes, True)


def test_a_handler_that_a_quick_fix_inserted(tmp_path):
    root = shutil.copytree(SHOP, tmp_path / "shop", ignore=shutil.ignore_patterns("node_modules"))
    analysis = catalog_of(root).analysis
    (edit,) = insert_handler(analysis, analysis.drift.missing[0])
    (root / edit.span.path).write_bytes(apply_edits(analysis.texts[edit.span.path], [edit]).data)
    fill(root)
    written, statuses = effects(root, "DELETE /api/orders/{id}")
    assert (written, statuses >= {"204", "401", "404"}) == ({"delete"}, True)


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("schema.prisma", "title", "password", "may be a secret"),
        ("schema.prisma", "title String", "deletedAt DateTime?", "marks its rows as deleted"),
        (
            "schema.prisma",
            "title String\n}",
            "by Int\n  user User @relation(fields: [by], references: [id])\n}\nmodel User {\n  id Int @id\n}",
            "may belong to one caller",
        ),
        ("app.ts", "app.get", "app.post", "no list, read or delete"),
        ("app.ts", "/books", "/shelves/:shelf/books", "no list, read or delete"),
        ("app.ts", "=> {\n", "=> {\n  check(req);\n", "not the whole body"),
        ("app.ts", "prisma.book.findFirst()", "1", "does not show a query of book"),
    ],
)
def test_what_is_not_safe_to_assume_is_refused_with_the_reason(file, old, new, reason, root):
    files = project("express", "get", True)
    with pytest.raises(NoConventionError, match=reason):
        fill(write_files(root, files | {file: files[file].replace(old, new)}))
