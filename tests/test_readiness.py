"""The grade of a service's readiness for agents."""

import pytest

from tests.support import express_app, invoke, write_files
from unwind_analysis.project import Project

VALIDATED = """
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Order(BaseModel):
    quantity: int

@app.post("/orders", response_model=Order)
def create(order: Order, notify: bool = False):
    return order
"""


def readiness(root, files):
    (service,) = Project(write_files(root, files)).spec().services
    return service.readiness, {part.name: part.score for part in service.readiness.parts}


def test_a_service_whose_shapes_are_all_enforced_gets_full_marks(root):
    grade, parts = readiness(root, {"main.py": VALIDATED})
    assert (grade.grade, grade.score, grade.next_step) == ("A", 100, None)
    assert list(parts) == ["routes", "parameters", "requests", "responses", "auth", "errors"]


def test_the_same_shape_rates_lower_without_a_validator(root):
    handler = "(req, res) => { const { name } = req.body; name.trim(); res.sendStatus(204); }"
    grade, parts = readiness(root, {"app.js": express_app(f'app.post("/orders", {handler});')})
    assert parts["requests"] <= 35 and parts["responses"] == 100 and "parameters" not in parts
    assert grade.score == pytest.approx(sum(p.weight * p.score for p in grade.parts) / 85, abs=1)
    assert grade.next_step.startswith("Validate the request bodies with a schema, starting with POST /orders")


def test_an_unresolved_route_lowers_the_grade(root):
    code = express_app('app.get("/a", (req, res) => res.sendStatus(204));', "app.get(process.env.B, f);")
    grade, parts = readiness(root, {"app.js": code})
    assert (parts["routes"], "unwind.toml" in grade.next_step) == (50, True)


def test_scan_samples_a_large_service_and_says_so(root):
    lines = [f'app.get("/r{n}", (req, res) => res.sendStatus(204));' for n in range(40)]
    write_files(root, {"app.js": express_app(*lines)})
    sample, whole, none = (
        invoke("scan", root, *flags).stdout for flags in ([], ["--grade", "all"], ["--grade", "none"])
    )
    assert "project  A (100 of 100), from a sample of 32 of 40 endpoints" in sample
    assert "project  A (100 of 100)\n" in whole and "Readiness" not in none
    assert Project(root).spec().services[0].readiness.graded == 40
