"""The command line, run as users run it."""

import json
import os
import pty
import subprocess

import pytest
import yaml

from tests.support import SHOP, UNWIND, document, express_app, run_unwind, write_files

APP = {"app.js": express_app('app.get("/a", f);')}


def test_scan_lists_endpoints_and_loose_routes():
    done = run_unwind("scan", SHOP)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert ["POST", "/api/orders/{id}/pay", "payOrder", "src/routes/orders.ts:19", "derived"] in rows
    assert "src/routes/coupons.ts:5  its router is never mounted" in done.stdout
    assert done.stdout.endswith("8 endpoints in 1 service; 0 unresolved, 1 unmounted.\n")


def test_scan_shows_progress_on_a_terminal_and_keeps_it_out_of_stdout():
    main, terminal = pty.openpty()
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "env": {"TERM": "xterm"}}
    done = subprocess.run([UNWIND, "scan", SHOP], timeout=120, **options)
    assert b"Checking syntax" in os.read(main, 100_000)
    assert done.stdout.startswith(b"shop")


def test_scan_of_a_project_without_endpoints_says_what_it_reads(root):
    assert "No endpoints found. Unwind reads these frameworks: Express" in run_unwind("scan", cwd=root).stdout


def test_a_project_s_text_cannot_steer_the_terminal(root):
    write_files(root, {"app.js": express_app('app.get("/\\x1bc\\\\[red\\\\]", f);')})
    output = run_unwind("scan", root).stdout
    assert "\x1b" not in output and "/\\x1bc[red]" in output


def test_skipped_files_are_reported_on_stderr(root):
    done = run_unwind("spec", write_files(root, APP | {"bad.js": "let = (;", "blob.js": b"\0\0"}), "--json")
    assert len(json.loads(done.stdout)["endpoints"]) == 1
    assert "bad.js: it has a syntax error at line 1" in done.stderr and "skipped blob.js" in done.stderr


def test_check_prints_findings_as_json_and_exits_1():
    done = run_unwind("check", SHOP, "--format", "json")
    found = json.loads(done.stdout)
    of_routes = [one for one in found if one["code"].endswith(("-endpoint", "-route"))]
    assert done.returncode == 1
    assert [(one["code"], one["severity"], one["path"], one["line"]) for one in of_routes] == [
        ("missing-endpoint", "warning", "openapi.yaml", 76),
        ("unmounted-route", "hint", "src/routes/coupons.ts", 5),
        ("undocumented-endpoint", "warning", "src/routes/orders.ts", 19),
    ]
    assert [(one["code"], one["line"]) for one in found if one not in of_routes] == [("bound-mismatch", 11)]
    assert list(found[0])[:5] == ["code", "severity", "message", "path", "line"]


def test_check_passes_on_hints_alone_and_says_when_it_compared_nothing(root):
    done = run_unwind("check", write_files(root, {"app.js": express_app('express.Router().get("/x", f);')}))
    assert (done.returncode, "unmounted-route" in done.stdout) == (0, True)
    assert "no OpenAPI document was found" in done.stderr


def test_check_reports_holes_and_takes_a_document_from_elsewhere(root, tmp_path):
    write_files(root, APP | {"b.py": "# @unwind-hole id=x\n# @unwind-hole-end\n"})
    write_files(tmp_path, {"contract.txt": document("get /b")})
    found = json.loads(
        run_unwind("check", root, "--spec", tmp_path / "contract.txt", "--format", "json").stdout
    )
    assert [one["code"] for one in found] == ["undocumented-endpoint", "unfilled-hole", "missing-endpoint"]


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("POST /api/orders/:id/pay", "src/config.ts:1  export const API_PREFIX"),
        ("post https://shop.test/api/orders/7/pay?x=1", "middleware   requireRole(…)"),
        ("GET /api/orders", "documented   openapi.yaml:42"),
        ("DELETE /api/orders/{id}", "The path exists, but only for GET."),
        ("GET /api/coupons/X1", "src/routes/coupons.ts:5 is not served: its router is never mounted"),
        ("POST /:id/pay", "but mounted: POST /api/orders/{id}/pay"),
        ("POST /api/order", "Similar: POST /api/orders"),
    ],
)
def test_explain(route, expected):
    done = run_unwind("explain", route, SHOP)
    assert done.returncode == 0 and expected in done.stdout


def test_openapi_in_both_formats_and_for_one_service(root):
    write_files(root, APP | {"worker.js": express_app('app.get("/w", f);')})
    merged = run_unwind("openapi", root)
    assert list(yaml.safe_load(merged.stdout)["paths"]) == ["/a", "/w"] and "--service" in merged.stderr
    single = json.loads(run_unwind("openapi", root, "--service", "project-worker", "--format", "json").stdout)
    assert (single["openapi"], list(single["paths"])) == ("3.1.0", ["/w"])


@pytest.mark.parametrize(("command", "name"), [("spec", "docs/unwind/spec.json"), ("openapi", "api.yaml")])
def test_a_written_file_is_replaced_only_while_it_is_as_unwind_wrote_it(root, command, name):
    target = write_files(root, APP) / name
    assert [run_unwind(command, root, "-o", target).returncode for _ in range(2)] == [0, 0]
    edited = target.read_text().replace("/a", "/edited")
    target.write_text(edited)
    refused = run_unwind(command, root, "-o", target)
    assert (refused.returncode, "--force" in refused.stderr, target.read_text()) == (2, True, edited)
    assert run_unwind(command, root, "-o", target, "--force").returncode == 0
    # The Spec keeps the edited id as an alias.
    assert " /edited" not in target.read_text().replace("GET /edited", "").replace('"', "")
    assert not list(target.parent.glob(".unwind-*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "nowhere"], "nowhere does not exist"),
        (["spec", "app.js"], "app.js is not a folder"),
        (["spec", "-o", "app.js/x.json"], "app.js/x.json cannot be written"),
        (["openapi", "--service", "x"], "no service 'x'"),
        (["explain", "orders"], "'orders' is not a route"),
        (["check", "--spec", "none.yaml"], "none.yaml cannot be read: No such file"),
        (["check", "--spec", "app.js"], "app.js is not an OpenAPI"),
        (["check", "--format", "xml"], "xml"),
    ],
)
def test_a_wrong_call_exits_2_with_its_cause(root, arguments, message):
    done = run_unwind(*arguments, cwd=write_files(root, APP))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr
