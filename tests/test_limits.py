"""Samples of `make fuzz` and `make runaways`, and faults that they have found."""

import subprocess

from tests.flow_text import flows_of
from tests.support import ROOT, analyse, express_app, findings, warm_unwind, write_files

REPORTS = {
    "javascript: doubling list": "app.ts: it was cut short after 200,000 steps",
    "python: repeated string": "",
    "python: huge file": "skipped big.py: it is larger than 2 MB",
    "go: deep nesting": "main.go: it has code that is nested more than 400 deep",
    "go: import cycle": "",
    "go: exponential alias": "",
    "java: import cycle": "",
    "ruby: exponential mounts": "config/routes.rb: it was cut short after 500 calls that nest too deeply",
    "documents: YAML bomb": "",
}


def run_benchmark(tmp_path, name, *arguments):
    script = tmp_path / "run.py"
    script.write_text(
        f"import runpy, sys\nsys.path.append({str(ROOT)!r})\n"
        f"runpy.run_module('benchmarks.{name}', run_name='__main__')"
    )
    done = subprocess.run(
        [*warm_unwind()[:-1], script, *arguments], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_damaged_fixtures_go_through_every_request_without_a_fault(tmp_path):
    told = run_benchmark(tmp_path, "fuzz", "--sample", "4", "--seed", "1")
    assert told.startswith("4 fixtures") and "Never asked" not in told


def test_runaway_projects_stay_within_the_caps_and_are_reported(tmp_path):
    lines = run_benchmark(tmp_path, "runaways", f"^({'|'.join(REPORTS)})$").splitlines()
    for name, report in REPORTS.items():
        assert report in next(line for line in lines if line.startswith(name))


def test_a_handler_that_calls_itself_is_a_cycle(root):
    code = express_app("function h(q, s) { h(q, s); h(q, s); s.end(); }", 'app.get("/a", h);')
    (flow,) = flows_of(write_files(root, {"app.js": code}))
    assert [step.ending for step in flow.walk() if step.kind == "call"] == ["cycle", "cycle"]


def test_bindings_that_end_in_a_missing_module_are_computed_once(root):
    doubled = (f"const p{n + 1} = p{n} + p{n};" for n in range(30))
    code = express_app('const p0 = require("./absent");', *doubled, "app.get(p30, f);")
    analysis = analyse(root, {"app.js": code})
    assert [code for code, _ in findings(analysis)] == ["unresolved-route"]
    assert not analysis.problems


def test_a_call_without_a_name_on_a_queryset_has_a_flow(root):
    files = {
        "settings.py": 'ROOT_URLCONF = "urls"\nINSTALLED_APPS = ["blog"]\n',
        "blog/__init__.py": "",
        "blog/models.py": "from django.db import models\nclass Post(models.Model): ...\n",
        "urls.py": "from django.urls import path\nfrom blog.models import Post\n"
        'def show(request):\n    getattr(Post.objects, "all")()\n    Post.objects.count()\n'
        'urlpatterns = [path("a", show)]\n',
    }
    flow = flows_of(write_files(root, files))[0]
    assert "read" in [step.kind for step in flow.walk()]
