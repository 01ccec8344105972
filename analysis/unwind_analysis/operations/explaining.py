"""Say why a function is an operation of the Spec, or why it is not."""

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.operations.classifying import Classifier, Verdict
from unwind_analysis.operations.deciding import decide
from unwind_analysis.operations.handlers import handler_in
from unwind_analysis.shapes.steps import Function

_SHAPES = {
    "accessor": "an accessor",
    "crud": "a single CRUD shape",
    "sequence": "a sequence of recognised steps",
    "custom": "custom logic",
}


def explain_handling(catalog: Catalog, route: Route) -> str | None:
    step = handler_in(catalog.details.trace(route, FLOW_DEPTH, is_of_handler=True))
    return _told(Classifier()(step)) if step else None


def explain_functions(catalog: Catalog, functions: list[Function]) -> list[str]:
    decisions, lines = decide(catalog), []
    for function in functions:
        span = catalog.details.span(function.at)
        lines.append(f"{function.name}  {catalog.analysis.where(span) if span else function.at.path}")
        own = [one for one in decisions.all if one.at == function.at]
        for decision in own:
            lines.append(f"  {_told(decision.verdict)}")
            lines += [f"  id           {decision.id}"] * decision.verdict.is_kept
            lines += (f"  answers      {title}" for title in dict.fromkeys(r.title for r in decision.routes))
        if not own and any(one.at == function.at for one in decisions.left_out):
            lines.append("  not classified: the project has more functions than are traced for a Spec.")
        elif not own:
            lines.append(
                "  not classified: it is no handler and no service's method, and none of those calls it."
            )
    return lines


def _told(verdict: Verdict) -> str:
    outcome = "kept as an operation" if verdict.is_kept else "dropped"
    return f"{outcome}, being {_SHAPES[verdict.shape]}: it {verdict.reason}."
