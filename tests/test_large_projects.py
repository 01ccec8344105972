"""What the commands do differently in a project with many routes."""

import json
import os

import pytest

from tests.support import express_app, run_unwind, write_files
from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_interface
from unwind_analysis.project import Project
from unwind_model.spec import Spec
from unwind_server.cli import contracts
from unwind_server.cli.workers import Worker
from unwind_server.documents import spec_in_pieces, to_text

MODELS = """
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Tag(BaseModel):
    name: str
    parent: "Tag | None" = None
"""


@pytest.fixture
def large(root):
    routes = (f'app.get("/r{n}", (req, res) => res.json({{ key: process.env.KEY }}));' for n in range(101))
    write_files(root, {"app.js": express_app(*routes)})
    return root


def test_scan_grades_only_when_asked(large):
    assert "Add --grade sample" in run_unwind("scan", large).stdout
    assert "from a sample of 32 of 101" in run_unwind("scan", large, "--grade", "sample").stdout


def test_a_printed_spec_says_what_it_omits_and_a_kept_one_omits_nothing(large):
    printed = run_unwind("spec", large, "--json")
    assert json.loads(printed.stdout)["omitted"] == ["operations", "events", "configKeys"]
    assert "--operations adds them" in printed.stderr
    asked = run_unwind("spec", large, "--json", "--operations").stdout
    saved = large / "docs/unwind/spec.json"
    run_unwind("spec", large, "-o", saved)
    for text in (asked, saved.read_text(), run_unwind("spec", large, "--json").stdout):
        spec = json.loads(text)
        assert "omitted" not in spec and [one["name"] for one in spec["configKeys"]] == ["KEY"]


@pytest.mark.parametrize("workers_die", [False, True])
def test_several_processes_give_the_spec_of_one(root, monkeypatch, workers_die):
    routes = (f'@app.post("/r{n}")\ndef create{n}(tag: Tag) -> Tag:\n    return tag\n' for n in range(120))
    write_files(root, {"main.py": MODELS + "".join(routes)})
    alone, shared = Project(root), Project(root)
    catalog, parent, work = Catalog(shared.analyse(), shared.details), os.getpid(), contracts._contracts
    monkeypatch.setattr(contracts, "usable_cores", lambda: 3)
    monkeypatch.setattr(contracts, "_ROUTES_BETWEEN_COLLECTIONS", 1000)
    if workers_die:
        monkeypatch.setattr(
            contracts, "_contracts", lambda *given: work(*given) if os.getpid() == parent else os._exit(9)
        )
    contracts.work_out_contracts(catalog)
    spec = compile_interface(catalog, [])
    assert shared.work["contracts"] == (120 if workers_die else 40)
    assert spec == compile_interface(Catalog(alone.analyse(), alone.details), [])
    assert list(spec.schemas) == ["HTTPValidationError", "Tag"]


def test_a_worker_that_cannot_start_has_no_result(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with Worker(lambda: 1) as worker:
        assert worker.result() is None


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize("count", [0, 1, 101])
def test_the_pieces_of_a_spec_make_its_whole_text(is_json, count):
    endpoints = [
        {"id": f"e{n}", "method": "GET", "path": f"/é{n}", "rationale": "a\nendpoints: []\n\n"}
        for n in range(count)
    ]
    spec = Spec.model_validate({"services": [{"name": "a\nendpoints: []"}], "endpoints": endpoints})
    assert "".join(spec_in_pieces(spec, is_json=is_json)) == to_text(spec.to_data(), is_json=is_json)


def test_syntax_errors_are_found_among_many_files(large):
    write_files(large, {f"lib/m{n}.js": "const a = (;" if n == 7 else "const a = 1;" for n in range(200)})
    assert run_unwind("scan", large).stderr == "unwind: lib/m7.js: it has a syntax error at line 1\n"


def test_a_scan_imports_nothing_of_payloads_or_other_languages(large):
    imports = run_unwind("scan", large, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "languages.javascript.methods" in imports
    assert [one for one in ("pydantic", " yaml", ".detail", ".drift", "ruby.objects") if one in imports] == []
