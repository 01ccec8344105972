"""An edit within a schema reaches the endpoints that use it, and does not rerun boot."""

import pytest

from tests.support import titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

EXPRESS = {
    "schemas.js": """
        const { z } = require("zod");
        const Address = z.object({ city: z.string() });
        exports.User = z.object({ address: Address.extend({ zip: z.string() }), home: Address });
    """,
    "tables.js": """
        const { pgTable, text } = require("drizzle-orm/pg-core");
        exports.notes = pgTable("notes", { title: text() });
    """,
    "schema.prisma": "model Tag {\n  label String @id\n}",
    "app.js": """
        const app = require("express")();
        const { z } = require("zod");
        const { celebrate, Joi } = require("celebrate");
        const { body } = require("express-validator");
        const { createInsertSchema } = require("drizzle-zod");
        const { User } = require("./schemas");
        const { notes } = require("./tables");
        const prisma = new (require("@prisma/client").PrismaClient)();
        const check = (schema) => (req, res, next) => next(void schema.parse(req.body));
        const ok = (req, res) => res.end();
        const Near = z.object({ near: z.string(), far: z.string() });
        app.post("/users", check(User), ok);
        app.post("/near", check(Near), ok);
        app.post("/picked", check(Near.pick({ near: true })), ok);
        app.post("/inline", check(z.object({ inline: z.string() }).strict()), ok);
        app.post("/notes", check(createInsertSchema(notes)), ok);
        app.post("/joi", celebrate({ body: { plain: Joi.string() } }), ok);
        app.post("/chain", body("mail").isEmail(), ok);
        app.get("/tags", async (req, res) => res.json(await prisma.tag.findMany()));
    """,
}
FASTIFY = {
    "app.js": """
        const app = require("fastify")();
        const { Type } = require("@sinclair/typebox");
        const shared = { type: "object", properties: { kept: { type: "string" } } };
        const Box = Type.Object({ boxed: Type.String() });
        app.post("/shared", { schema: { body: shared } }, async () => {});
        app.post("/box", { schema: { body: Box } }, async () => {});
    """
}


@pytest.mark.parametrize(
    ("files", "path", "old", "new"),
    [
        (EXPRESS, "schemas.js", "city: z.string()", "city: z.string().min(1), added: z.number()"),
        (EXPRESS, "schemas.js", "zip: z.string()", "zip: z.string(), added: z.number()"),
        (EXPRESS, "app.js", "far: z.string()", "far: z.string().refine((one) => one), added: z.number()"),
        (EXPRESS, "app.js", "near: true", "near: true, far: true"),
        (EXPRESS, "app.js", "inline: z.string() })", "added: z.lazy(() => Near) }).partial()"),
        (EXPRESS, "app.js", "plain: Joi.string()", "plain: Joi.string(), added: Joi.any()"),
        (EXPRESS, "app.js", ".isEmail()", ".optional().isEmail()"),
        (EXPRESS, "tables.js", "title: text()", "title: text().notNull(), added: text()"),
        (EXPRESS, "schema.prisma", "@id", "@id\n  added Int"),
        (FASTIFY, "app.js", "kept:", 'added: { type: "number" }, kept:'),
        (FASTIFY, "app.js", "boxed:", "added: Type.Number(), boxed:"),
        (FASTIFY, "app.js", "body: Box", "body: Box, querystring: shared"),
    ],
)
def test_an_edit_in_a_schema_does_not_rerun_boot(root, files, path, old, new):
    project = Project(write_files(root, files))
    before = project.spec().to_data()
    edited = (root / path).read_text().replace(old, new)
    project.workspace.set_buffer(path, Text.of(edited))
    after = project.spec().to_data()
    (root / path).write_text(edited)
    assert project.work["boots"] == 1
    assert before != after == Project(root).spec().to_data()


@pytest.mark.parametrize(
    "settings",
    [
        'z.object({ PREFIX: z.string().default("/old") }).parse(process.env)',
        "z.object({ PREFIX: prefix }).extend({ PORT: z.number() }).safeParse(process.env).data",
        'Joi.object().keys({ PREFIX: Joi.string().default("/old") }).unknown().validate(process.env).value',
        'envSchema({ schema: { type: "object", properties: { PREFIX: { default: "/old" } } } })',
        'envSchema({ schema: Type.Object({ PREFIX: Type.String({ default: "/old" }) }) })',
    ],
)
def test_an_edit_in_a_schema_of_settings_reaches_the_routes(root, settings):
    app = f"""
        const {{ z }} = require("zod"), Joi = require("joi"), {{ Type }} = require("typebox");
        const envSchema = require("env-schema"), app = require("express")();
        const prefix = z.string().default("/old");
        const settings = {settings};
        app.get(settings.PREFIX + "/a", () => {{}});
    """
    project = Project(write_files(root, {"app.js": app}))
    assert titles(project.analyse()) == ["GET /old/a"]
    project.workspace.set_buffer("app.js", Text.of(app.replace("/old", "/new")))
    assert titles(project.analyse()) == ["GET /new/a"]


def test_a_chain_that_boot_does_not_read_still_has_a_name(root):
    endpoints = Project(write_files(root, EXPRESS)).spec().to_data()["endpoints"]
    chain = next(one for one in endpoints if one["path"] == "/chain")
    assert [one["name"] for one in chain["middleware"]] == ["body(…)"]
