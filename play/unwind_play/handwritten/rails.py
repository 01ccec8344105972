"""Active Record in a Rails action, which answers 404 by itself."""

import re

from unwind_play.handwritten.plans import Plan
from unwind_play.programs import Code


def write(plan: Plan) -> Code | None:
    model = plan.entity.name
    if plan.route.framework != "rails" or not re.fullmatch(r"[A-Z][\w:]*", model):
        return None
    row = f"{model}.find_by!({plan.key.name}: params[:{plan.path_parameter}])"
    lines = {
        "list": (f"render json: {model}.all",),
        "read": (f"render json: {row}",),
        "delete": (f"{row}.destroy!", "head :no_content"),
    }
    return Code(lines[plan.action])
