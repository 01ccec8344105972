"""Print flows in the form of the fixtures: `python -m tests.flow_text DIR [WORD]`."""

import sys
from pathlib import Path

from tests.support import catalog_of
from unwind_analysis.evaluate.machine import Machine


def spell_step(step, indent, has_lines):
    words = [step.kind, step.action, step.status, step.name, step.expression and f"`{step.expression}`"]
    words += [f"{name}=`{value}`" for name, value in (step.values or {}).items()]
    words += [step.result and f"-> {step.result}", step.ending and f"({step.ending})"]
    yield indent + " ".join(filter(None, words)) + f"  @{step.file}:{step.line}" * has_lines
    for inner in step.steps or ():
        yield from spell_step(inner, f"{indent}  ", has_lines)
    if step.otherwise:
        yield f"{indent}otherwise"
        for inner in step.otherwise:
            yield from spell_step(inner, f"{indent}  ", has_lines)


def spell_flow(flow, *, has_lines=False):
    return [flow.title, *(line for step in flow.steps for line in spell_step(step, "  ", has_lines))]


def flows_of(root, word=""):
    catalog = catalog_of(root)
    return [catalog.flow(route) for route in catalog.analysis.routing.routes if word in route.title]


if __name__ == "__main__":
    Machine.strict = True
    for one in flows_of(Path(sys.argv[1]), *sys.argv[2:3]):
        print(*spell_flow(one, has_lines=True), sep="\n")
