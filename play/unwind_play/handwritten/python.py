"""SQLAlchemy under Flask and FastAPI, and Django's own ORM."""

import re

from unwind_play.conventions.refusal import NoConventionError
from unwind_play.handwritten.plans import Plan
from unwind_play.programs import Code

_SELECT = "from sqlalchemy import select"


def write(plan: Plan) -> Code | None:
    writers = {
        ("flask", "sqlalchemy"): _flask,
        ("fastapi", "sqlalchemy"): _fastapi,
        ("django", "django"): _django,
    }
    writer = writers.get((plan.route.framework, plan.orm))
    if writer is None:
        return None
    plan.find(rf"(?<![\w.]){re.escape(plan.entity.name)}\b", plan.entity.name)
    if plan.path_parameter and plan.path_parameter not in plan.parameters:
        raise NoConventionError(f"its handler has no parameter `{plan.path_parameter}`")
    return writer(plan)


def _flask(plan: Plan) -> Code:
    session = plan.find(r"\b(\w+\.session)\.(?:add|get|commit|execute|scalars?|query)\(", "its session")[1]
    ending = ("abort(404)", 'return "", 204')
    return _sqlalchemy(plan, session, "", ending, "from flask import abort")


def _fastapi(plan: Plan) -> Code:
    session = next((one for one in plan.parameters if one in ("session", "db")), None)
    if session is None:
        raise NoConventionError("its handler has no parameter `session` or `db`")
    ending = ("raise HTTPException(404)", "return Response(status_code=204)")
    wait = "await " if plan.is_async and re.search(rf"await {session}\.", plan.source) else ""
    needed = "from fastapi import HTTPException" + ", Response" * (plan.action == "delete")
    return _sqlalchemy(plan, session, wait, ending, needed)


def _sqlalchemy(plan: Plan, session: str, wait: str, ending: tuple[str, str], needed: str) -> Code:
    model, imports = plan.entity.name, () if re.search(r"(?<![\w.])select\(", plan.source) else (_SELECT,)
    if plan.action == "list":
        return Code(
            (f"rows = {wait}{session}.scalars(select({model}))", f"return [{_row(plan)} for row in rows]"),
            imports,
        )
    found = f"row = {wait}{session}.scalar(select({model}).filter_by({plan.key.name}={plan.path_parameter}))"
    deleted = (f"{wait}{session}.delete(row)", f"{wait}{session}.commit()", ending[1])
    rest = deleted if plan.action == "delete" else (f"return {_row(plan)}",)
    return Code((found, "if row is None:", f"    {ending[0]}", *rest), (*imports, needed))


def _django(plan: Plan) -> Code:
    if plan.is_async:
        raise NoConventionError("its view is asynchronous")
    model, answers = plan.entity.name, "from django.http import JsonResponse"
    if plan.action == "list":
        return Code((f"return JsonResponse(list({model}.objects.values()), safe=False)",), (answers,))
    finding, lookup = (
        "from django.shortcuts import get_object_or_404",
        f"{plan.key.name}={plan.path_parameter}",
    )
    if plan.action == "read":
        return Code(
            (f"return JsonResponse(get_object_or_404({model}.objects.values(), {lookup}))",),
            (answers, finding),
        )
    lines = (f"get_object_or_404({model}, {lookup}).delete()", "return HttpResponse(status=204)")
    return Code(lines, ("from django.http import HttpResponse", finding))


def _row(plan: Plan) -> str:
    names = [one.name for one in plan.entity.columns if one.name.isidentifier()]
    return "{" + ", ".join(f'"{name}": row.{name}' for name in names) + "}"
