"""Drizzle and Prisma, under Express, Fastify, Hono and Koa."""

import re
from typing import NamedTuple

from unwind_play.conventions.refusal import NoConventionError
from unwind_play.handwritten.plans import Plan
from unwind_play.programs import Code


class _Dialect(NamedTuple):
    """In each, `{0}` and `{1}` are the handler's parameters."""

    arity: int
    parameter: str
    data: str
    missing: str
    empty: str


_DIALECTS = {
    "express": _Dialect(
        2, "{0}.params.{key}", "{1}.json({data});", "{1}.sendStatus(404);\n  return;", "{1}.sendStatus(204);"
    ),
    "fastify": _Dialect(
        2, "{params}.{key}", "return {data};", "return {1}.code(404).send();", "return {1}.code(204).send();"
    ),
    "hono": _Dialect(
        1,
        '{0}.req.param("{key}")',
        "return {0}.json({data});",
        "return {0}.notFound();",
        "return {0}.body(null, 204);",
    ),
    "koa": _Dialect(1, "{0}.params.{key}", "{0}.body = {data};", "{0}.throw(404);", "{0}.status = 204;"),
}


def write(plan: Plan) -> Code | None:
    dialect = _DIALECTS.get(plan.route.framework)
    query = {"drizzle": _drizzle, "prisma": _prisma}.get(plan.orm)
    if not (dialect and query):
        return None
    if len(plan.parameters) < dialect.arity:
        raise NoConventionError("its handler lacks the parameters that an answer needs")
    params = f"{plan.parameters[0]}.params"
    params = f"({params} as Record<string, string>)" if plan.route.file.endswith("ts") else params

    def spelled(template: str, data: str = "") -> str:
        return template.format(*plan.parameters, key=plan.path_parameter, params=params, data=data)

    # No row has the key 0, and a database refuses NaN.
    key = spelled(
        f"Number({dialect.parameter}) || 0" if plan.has_number_as_key else f"String({dialect.parameter})"
    )
    statement, imports = query(plan, key)
    if plan.action == "list":
        lines = [statement, spelled(dialect.data, "rows")]
    else:
        answer = spelled(dialect.data if plan.action == "read" else dialect.empty, "row")
        lines = [statement, "if (!row) {", *f"  {spelled(dialect.missing)}".split("\n"), "}", answer]
    lines = "\n".join(lines).split("\n")
    if not plan.is_async:
        lines = _in_promise(plan, lines)
    return Code(tuple(lines), imports)


def _in_promise(plan: Plan, lines: list[str]) -> list[str]:
    """A fill cannot make its handler `async`. Express 4 ignores a promise, so an error is answered here."""
    rescue = (
        f".catch(() => {plan.parameters[1]}.sendStatus(500))" if plan.route.framework == "express" else ""
    )
    return ["return (async () => {", *(f"  {one}" for one in lines), f"}})(){rescue};"]


def _drizzle(plan: Plan, key: str) -> tuple[str, tuple[str, ...]]:
    table = re.escape(plan.entity.name)
    client = plan.find(r"await ([\w.]+)\s*\.(?:select|insert|update|delete|query)\b", "its Drizzle client")[1]
    plan.find(rf"(?:from|insert|update|delete)\({table}\)", f"a query of {plan.entity.name}")
    table, imports = plan.entity.name, ('import { eq } from "drizzle-orm";',)
    if plan.action == "list":
        return f"const rows = await {client}.select().from({table});", ()
    where = f".where(eq({table}.{plan.key.name}, key))"
    lines = [f"const key = {key};", f"const [row] = await {client}.select().from({table}){where};"]
    lines += [f"await {client}.delete({table}){where};"] * (plan.action == "delete")
    return "\n".join(lines), () if re.search(r"\beq\(", plan.source) else imports


def _prisma(plan: Plan, key: str) -> tuple[str, tuple[str, ...]]:
    model = plan.entity.name[0].lower() + plan.entity.name[1:]
    client = plan.find(
        rf"([\w.]+\.{re.escape(model)})\s*\.(?:find|create|update|delete)", f"a query of {model}"
    )[1]
    where = f"{{ where: {{ {plan.key.name}: {key} }} }}"
    statement = {
        "list": f"const rows = await {client}.findMany();",
        "read": f"const row = await {client}.findUnique({where});",
        "delete": f"const row = await {client}.findUnique({where});\nawait {client}.deleteMany({where});",
    }
    return statement[plan.action], ()
