"""`unwind check`: its formats, its fixes and its baseline."""

import codecs
import json
import os
import subprocess
from importlib import import_module

import jsonschema
import pytest

from tests.support import ORACLES, document, express_app, invoke, write_files
from unwind_analysis.config import BASELINE_FILE
from unwind_analysis.fixing import fix_all
from unwind_server.cli.errors import UsageError

SARIF_SCHEMA = ORACLES / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
CODE = """
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Order(BaseModel):
    total: int

@app.get("/orders/{id}", response_model=Order)
def show(id: int): ...
"""
DOCUMENT = """\
openapi: 3.1.0
info: {title: Café, version: v}
paths:
  /orders/{id}:
    get:
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: It  # keep me
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
components:
  schemas:
    Order:
      required: [total]
      properties:
        total: {type: string}
"""
TYPED = {"main.py": CODE, "openapi.yaml": DOCUMENT}
FIXED = DOCUMENT.replace("{type: string}", "{type: integer}")


def check(root, *options):
    return invoke("check", root, *options)


def reported(root, *options):
    return [one["subject"] for one in json.loads(check(root, "--format", "json", *options).stdout)]


def serve(root, *paths, documented=("get /a",)):
    code = express_app(*(f'app.get("{path}", f);' for path in ("/a", *paths)))
    return write_files(root, {"app.js": code, "openapi.yaml": document(*documented)})


def entries(root):
    return json.loads((root / BASELINE_FILE).read_text())["findings"]


def accept(root, *listed):
    return write_files(root, {BASELINE_FILE: json.dumps({"version": 1, "findings": listed})})


def test_text_and_json_give_the_other_side_and_the_effect(root):
    done = check(write_files(root, TYPED))
    assert (done.exit_code, done.stdout.splitlines()) == (
        1,
        [
            "main.py:7:5: warning: Order.total is integer in the code, but string in openapi.yaml. "
            "This breaks clients. [type-mismatch]",
            "    openapi.yaml:16:23: In the document: string",
            "1 warning (1 breaking), 0 notes. --fix mends 1.",
        ],
    )
    (found,) = json.loads(check(root, "--format", "json").stdout)
    assert (found["column"], found["endColumn"], found["breaks"]) == (5, 10, True)
    assert [(one["path"], one["line"]) for one in found["related"]] == [("openapi.yaml", 16)]


def test_many_hints_are_counted_unless_they_are_asked_for(root):
    write_files(root, {"app.js": express_app(*(f"app.get(process.env.P{n}, f);" for n in range(6)))})
    assert check(root).stdout.startswith("6 hints left out: 6 unresolved-route.")
    assert check(root, "--hints").stdout.count("[unresolved-route]") == 6


@pytest.fixture
def nested(root):
    """A service below its repository's root, with names and text that each format has to escape."""
    (root / ".git").mkdir()
    code = express_app('app.get("/a", f);', '/* 😀 */ app.get("/100%/:id", f);')
    return write_files(root / "my äpi,v1", {"app.js": code, "openapi.yaml": document("get /a")})


def test_sarif_names_places_from_the_root_and_keeps_fingerprints(nested):
    def only_result():
        (run,) = json.loads(check(nested, "--format", "sarif").stdout)["runs"]
        (result,) = run["results"]
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        return result

    before = only_result()
    assert before["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20%C3%A4pi%2Cv1/app.js"},
        "region": {"startLine": 4, "startColumn": 18, "endLine": 4, "endColumn": 29},
    }
    assert "/100%/{{id}}" in before["message"]["text"] and before["message"]["text"].endswith("](1)")
    (nested / "app.js").write_bytes(b"\n\n" + (nested / "app.js").read_bytes())
    assert only_result()["partialFingerprints"] == before["partialFingerprints"]


def test_sarif_is_valid(nested):
    if not SARIF_SCHEMA.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the SARIF schema: run make libraries")
    schema = json.loads(SARIF_SCHEMA.read_bytes())
    jsonschema.Draft7Validator(schema).validate(json.loads(check(nested, "--format", "sarif").stdout))


def test_github_annotations_are_escaped(nested):
    (line,) = check(nested, "--format", "github").stdout.splitlines()
    _, command, message = line.split("::")
    assert command == (
        "warning file=my äpi%2Cv1/app.js,line=4,endLine=4,col=18,endColumn=29,"
        "title=Unwind (undocumented-endpoint)"
    )
    assert "GET /100%25/{id}" in message and "%0Amy äpi,v1/openapi.yaml:3" in message


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "latin-1")]
)
def test_a_fix_keeps_the_encoding_the_line_ends_and_the_mode(root, mark, encoding):
    before, after = (mark + text.replace("\n", "\r\n").encode(encoding) for text in (DOCUMENT, FIXED))
    file = write_files(root, TYPED | {"openapi.yaml": before}) / "openapi.yaml"
    file.chmod(0o640)
    done = check(root, "--fix")
    assert (done.exit_code, done.stdout, "mended 1 finding in 1 file" in done.stderr) == (
        0,
        "No findings.\n",
        True,
    )
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o640)


def test_a_named_document_outside_is_fixed_and_not_its_namesake(root, tmp_path):
    named = write_files(tmp_path / "contracts", {"openapi.yaml": DOCUMENT}) / "openapi.yaml"
    assert check(write_files(root, TYPED), "--fix", "--spec", named).exit_code == 0
    assert (named.read_text(), (root / "openapi.yaml").read_text()) == (FIXED, DOCUMENT)


def test_a_file_that_changed_meanwhile_is_not_fixed(root, monkeypatch):
    file = write_files(root, TYPED) / "openapi.yaml"

    def edit_and_fix(catalog):
        file.write_text(DOCUMENT + "# new\n")
        return fix_all(catalog)

    monkeypatch.setattr(import_module("unwind_server.cli.check"), "fix_all", edit_and_fix)
    with pytest.raises(UsageError, match="has changed since it was read"):
        check(root, "--fix")
    assert file.read_text() == DOCUMENT + "# new\n"


def test_the_preview_writes_nothing_and_is_a_patch_that_git_applies(root):
    file = write_files(root, TYPED | {"openapi.yaml": DOCUMENT.rstrip()}) / "openapi.yaml"
    done = check(root, "--diff")
    assert (done.exit_code, file.read_text()) == (1, DOCUMENT.rstrip())
    subprocess.run(["git", "apply"], input=done.stdout_bytes, cwd=root, check=True)
    assert (file.read_text(), check(root, "--diff").exit_code) == (FIXED.rstrip(), 0)


@pytest.mark.parametrize(
    ("comment", "is_silent"),
    [
        ("unwind-ignore: undocumented-endpoint -- only the load-balancer calls it", True),
        ("unwind-ignore -- well-known", True),
        ("unwind-ignore: unmounted-route -- undocumented-endpoint is another matter", False),
        ("unwind-ignore: unmounted-route -- not // unwind-ignore-file", False),
    ],
)
def test_a_reason_is_never_read_as_codes(root, comment, is_silent):
    write_files(
        serve(root), {"app.js": express_app('app.get("/a", f);', f"// {comment}", 'app.get("/b", f);')}
    )
    assert (reported(root) == []) == is_silent


def test_a_comment_above_a_hole_silences_it(root):
    write_files(root, {"a.py": "# unwind-ignore: unfilled-hole\n# @unwind-hole id=x\n# @unwind-hole-end\n"})
    assert reported(root) == []


def test_only_new_findings_fail_after_a_baseline(root):
    write_files(serve(root, "/old"), {"unwind.toml": 'ignore = ["docs/"]'})
    assert check(root, "--write-baseline").exit_code == 0
    serve(root, "/new", "/old")
    (root / "app.js").rename(root / "server.js")
    assert (reported(root), reported(root, "--no-baseline")) == (["GET /new"], ["GET /new", "GET /old"])
    check(root, "--fix")
    assert "/old" not in (root / "openapi.yaml").read_text()


def test_entries_that_no_longer_occur_are_noted_and_pruned(root):
    kept, gone, reasoned = ({"code": "undocumented-endpoint", "subject": f"GET /{name}"} for name in "bcd")
    reasoned["reason"] = "Internal"
    done = check(accept(serve(root, "/b"), kept, gone, reasoned))
    assert (done.exit_code, "GET /c is in the baseline, but no longer occurs" in done.stderr) == (0, True)
    check(root, "--write-baseline")
    assert entries(root) == [kept, reasoned]
    check(serve(root, "/b", "/new"), "--prune-baseline")
    assert entries(root) == [kept]


@pytest.mark.parametrize(
    "damage", [{"openapi.yaml": "openapi: 3.1.0\npaths: [}"}, {"app.js": express_app('app.get("/b, f);')}]
)
def test_no_entry_is_dropped_while_its_finding_may_be_hidden(root, damage):
    check(serve(root, "/b"), "--write-baseline")
    before = entries(root)
    check(write_files(root, damage), "--prune-baseline")
    assert entries(root) == before != []


@pytest.mark.parametrize("content", [document("get /a"), "schemaVersion: '1.0'\nendpoints: []\n"])
def test_a_named_file_drops_no_entry_of_another(root, tmp_path, content):
    check(serve(root, "/b"), "--write-baseline")
    before = entries(root)
    check(root, "--prune-baseline", "--spec", write_files(tmp_path, {"named.yaml": content}) / "named.yaml")
    assert entries(root) == before != []


@pytest.mark.parametrize(
    ("more", "is_accepted"),
    [
        ({}, True),
        ({"file": "renamed.yaml"}, True),
        ({"file": "other.yaml"}, False),
        ({"breaks": False}, False),
    ],
)
def test_what_an_entry_covers(root, more, is_accepted):
    write_files(serve(root, documented=("get /a", "get /b")), {"other.yaml": "a: 1"})
    accept(root, {"code": "missing-endpoint", "subject": "GET /b", **more})
    assert (reported(root) == []) == is_accepted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 1,\n"findings": [,]}', ":2: it is not valid JSON"),
        ('{"version": 1, "findings": [\n<<<<<<< HEAD\n', ":2: it has a merge conflict"),
        ('{"version": 2}', "needs a later Unwind"),
        ("[]", "it must be an object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"version": 1, "findings": [\n\n{"code": "x"}]}', ":3: this entry needs a string as `subject`"),
        ('{"version": 1, "findings": [{"resaon": ""}]}', "use `reason`"),
        (b"\0\0", "is binary"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_baseline_is_refused_and_kept(root, content, message):
    before = (write_files(root, {BASELINE_FILE: content}) / BASELINE_FILE).read_bytes()
    with pytest.raises(UsageError, match=f"baseline.json.*{message}"):
        check(root, "--write-baseline")
    assert (root / BASELINE_FILE).read_bytes() == before


def test_a_baseline_that_git_would_ignore_is_not_written(root):
    with pytest.raises(UsageError, match="leaves out"):
        check(write_files(serve(root, "/b"), {".gitignore": "docs/"}), "--write-baseline")


def test_explain_prints_a_code_s_page():
    assert invoke("explain", "type-mismatch").stdout.startswith("# type-mismatch\n")
