"""What the fixtures cannot say of Fastify, Hono and Koa: constraints, conflicts and the work of an edit."""

import pytest

from tests.support import analyse, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

HEADS = {
    "fastify": 'const router = require("fastify")();',
    "hono": 'const { Hono } = require("hono"); const router = new Hono();',
    "koa": """
        const Koa = require("koa");
        const router = require("@koa/router")();
        new Koa().use(router.routes());
    """,
}


def program(framework, *lines):
    return {"app.js": "\n".join([HEADS[framework], *lines])}


def codes(analysis):
    return [one.code for one in analysis.diagnostics]


@pytest.mark.parametrize(
    ("framework", "path"), [("fastify", "/:id(^[0-9]+$)"), ("hono", "/:id{[0-9]+}"), ("koa", "/:id([0-9]+)")]
)
def test_a_constrained_parameter_shadows_nothing(framework, path, root):
    lines = (f'router.get("{path}", function one(c) {{}});', 'router.get("/new", function two(c) {});')
    analysis = analyse(root, program(framework, *lines))
    assert [route.patterns for route in analysis.routing.routes] == [(), (("id", "[0-9]+"),)]
    assert codes(analysis) == []


@pytest.mark.parametrize(
    ("framework", "expected"), [("fastify", []), ("hono", ["shadowed-route"]), ("koa", ["shadowed-route"])]
)
def test_only_fastify_prefers_the_more_specific_route(framework, expected, root):
    lines = ('router.get("/:id", function one(c) {});', 'router.get("/new", function two(c) {});')
    assert codes(analyse(root, program(framework, *lines))) == expected


def test_routes_that_differ_by_a_constraint_are_no_duplicates(root):
    versioned = 'router.get("/a", { constraints: { version: "2.0.0" } }, function two() {});'
    assert codes(analyse(root, program("fastify", 'router.get("/a", function one() {});', versioned))) == []


@pytest.mark.parametrize("framework", HEADS)
def test_an_edit_in_a_handler_does_not_boot_again(framework, root):
    files = program(framework, 'router.get("/a", async (c) => { return c.get("user"); });')
    project = Project(write_files(root, files))
    project.analyse()
    boots = project.work["boots"]
    edited = files["app.js"].replace('c.get("user")', 'load(c.get("id"), 1)')
    project.workspace.set_buffer("app.js", Text.of(edited))
    assert (titles(project.analyse()), project.work["boots"]) == (["GET /a"], boots)
