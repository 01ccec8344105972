"""What a fill may change, what its model is told, and `unwind play fill`."""

import json
import shutil
import sys

import pytest

from tests.scripted_model import ScriptedModel, write_settings
from tests.support import SHOP, catalog_of, in_process, write_files
from unwind_analysis.text import Text, apply_edits
from unwind_play.filling.answers import code_in, edits_for, hole_named
from unwind_play.filling.documents import docs_folders, read_doc
from unwind_play.filling.filler import Outcome
from unwind_play.fills import FillError
from unwind_play.insert_handler import insert_handler

pytestmark = pytest.mark.usefixtures("own_home")

ROUTES = "src/routes/status.ts"
SPEC = """
endpoints:
  - method: get
    path: /status
    doc: rules.md#status
    responses: {200: {type: object, properties: {up: {type: number}}, required: [up]}}
    provenance: [{file: legacy.js, line: 1}]
"""
RIGHT = "return c.json({ up: 1 }, 200);"
# It fails on a line that is always there, and on each that has the word.
CHECK = """
for number, line in enumerate(open("src/routes/status.ts")):
    if "wrong" in line or "export" in line:
        print(f"src/routes/status.ts:{number}: {line}")
exit(1)
"""
FILES = {
    "a.ts": "app.get('/', () => {\n  a()\n  // HOLE\n  b();\n});\n",
    "a.py": "def f():\n    # HOLE\n\n\ndef g():\n    pass\n",
    "a.go": "package a\n\nfunc f() {\n\t// HOLE\n}\n",
    "a.rb": "class A\n  def f\n    # HOLE\n  end\nend\n",
    "A.java": "class A {\n  void f() {\n    // HOLE\n  }\n}\n",
}


def filled(path, answer):
    lead = next(line for line in FILES[path].split("\n") if "HOLE" in line).removesuffix("HOLE")
    text = Text.of(FILES[path].replace("HOLE", f"@unwind-hole id=a\n{lead}@unwind-hole-end"))
    return apply_edits(
        text, edits_for(hole_named("a", path, text), text, code_in(path, answer))
    ).data.decode()


@pytest.mark.parametrize(
    ("path", "statement", "code"),
    [
        ("a.ts", 'import { x } from "x";', "if (x) {\n  return x;\n}"),
        ("a.py", "from x import y", "if y:\n    return y"),
        ("a.go", 'import "fmt"', "if true {\n\tfmt.Println()\n}"),
        ("a.rb", 'require "json"', "if x\n  y\nend"),
        ("A.java", "import java.util.List;", "if (true) {\n  List.of();\n}"),
    ],
)
def test_an_answer_s_imports_go_to_the_top(path, statement, code):
    top, hole = filled(path, f"<think>Hm.</think>\n```\n{statement}\n\n{code}\n```").split("@unwind-hole id")
    assert statement in top and statement not in hole and code.split("\n")[0] in hole


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("a.ts", "});\napp.get('/other', () => {"),
        ("a.ts", "if (x)"),
        ("a.ts", ".then(x);"),
        ("a.ts", "// To be written."),
        ("a.ts", "import x from 'x';"),
        ("a.ts", "// @unwind-id endpoint:a.ts:GET /\nx();"),
        ("a.py", "pass\n\fimport os"),
        ("a.py", "pass\rimport os"),
        ("a.go", "}\n\nfunc init() {"),
        ("a.rb", "end\n\ndef other"),
        ("A.java", "}\nvoid other() {"),
    ],
)
def test_an_answer_that_reaches_beyond_its_hole_or_is_no_code_is_refused(path, answer):
    with pytest.raises(FillError):
        filled(path, answer)


def test_an_answer_may_repeat_the_markers():
    assert filled("a.py", "# @unwind-hole id=a\nreturn 1\n# @unwind-hole-end") == filled("a.py", "return 1")


def test_a_doc_is_markdown_inside_the_docs_folder(root):
    page = "# All\n## Pay it\nOnce.\n```\n# code\n```\n### More\n## Other\n"
    write_files(root, {"docs/unwind/a.md": page, "docs/unwind/a.js": "x", "notes.md": "x"})
    (root / "docs/unwind/link.md").symlink_to(root / "notes.md")
    assert read_doc("a.md#pay-it", docs_folders(root)) == "## Pay it\nOnce.\n```\n# code\n```\n### More"
    for reference in ("../../notes.md", str(root / "notes.md"), "link.md", "a.js", "", "\0"):
        assert read_doc(reference, docs_folders(root)) is None


def generate(target, check, spec=SPEC, is_trusted=True):
    old, kit = target.parent / "old", target.parent / "kit"
    manifest = {
        "name": "own",
        "version": "1.0.0",
        "extends": "hono-drizzle-zod",
        "commands": {"check": check},
    }
    write_files(kit, {"kit.yaml": json.dumps(manifest)})
    write_files(
        old, {"spec.yaml": spec, "legacy.js": "legacySource();", "rules.md": "# Status\nSay how long.\n"}
    )
    if is_trusted:
        in_process("play", "kit", "trust", kit)
    done = in_process(
        "play", "generate", "--spec", old / "spec.yaml", "--kit", kit, "--target", target, "--no-fill"
    )
    assert (target / "src").exists(), done


def contents(folder):
    return {one: one.read_bytes() for one in folder.rglob("*") if one.is_file()}


@pytest.fixture
def model(own_home):
    with ScriptedModel() as server:
        write_settings(**server.settings())
        yield server


def test_a_fill_must_verify_and_add_no_failure_to_the_kit_s_check(root, model):
    generate(root, [sys.executable, "-c", CHECK])
    before = contents(root)
    model.script += [
        "return c.json({ up: 1 }, 201);",
        f"wrong();\n{RIGHT}",
        "Sorry, no can do.",
        f"\n\n{RIGHT}",
    ]
    assert "the answer does not parse (the last of 3 attempts)" in in_process(
        "play", "fill", "--target", root
    )
    assert contents(root) == before
    first, second, third = model.prompts
    assert '"path": "/status"' in first and "Say how long." in first and "class ApiError" in first
    assert "legacySource" not in first
    assert "it no longer verifies: GET /status" in second
    quoted = third.partition("` fails: ")[2]
    assert "wrong();" in quoted and "export" not in quoted
    assert "Filled 1 of 1 hole: 0 by convention and 1 by the model." in in_process(
        "play", "fill", "--target", root
    )
    assert [one for one, data in contents(root).items() if before.get(one) != data] == [root / ROUTES]


@pytest.mark.parametrize(
    ("check", "is_trusted", "note"),
    [(["no-such-tool"], True, "its tools are not installed"), (["false"], False, "is not trusted")],
)
def test_a_check_that_cannot_run_is_reported(root, model, check, is_trusted, note):
    generate(root, check, is_trusted=is_trusted)
    model.script.append(RIGHT)
    result = in_process("play", "fill", "--target", root)
    assert "Filled 1 of 1" in result and note in result


def test_conventions_come_first_and_one_that_fails_the_check_costs_only_its_hole(root, model):
    check = [sys.executable, "-c", "exit('unwind-hole:' not in open('src/routes/health.ts').read())"]
    generate(root, check, in_process("spec", SHOP))
    outcomes = json.loads(in_process("play", "fill", "--target", root, "--conventions-only", "--json"))[
        "holes"
    ]
    guard, health = (one for one in outcomes if not one["filled"])
    assert "no convention fits" in guard["reason"] and "the kit's check" in health["reason"]
    assert ({one.get("by") for one in outcomes}, model.requests) == ({"convention", None}, [])
    before = contents(root / "src")
    in_process("play", "generate", "--target", root, "--no-fill")
    assert contents(root / "src") == before


def test_an_inserted_handler_gets_a_convention_unless_its_document_has_a_condition(tmp_path):
    root = shutil.copytree(SHOP, tmp_path / "shop", ignore=shutil.ignore_patterns("node_modules"))
    analysis, document = catalog_of(root).analysis, root / "openapi.yaml"
    (edit,) = insert_handler(analysis, analysis.drift.missing[0])
    (root / edit.span.path).write_bytes(apply_edits(analysis.texts[edit.span.path], [edit]).data)
    assert "its document states a condition" in in_process("play", "fill", "--target", root)
    document.write_text(document.read_text().replace(" that is still pending", ""))
    assert "1 by convention" in in_process("play", "fill", "--target", root)
    assert ".delete(orders)" in (root / edit.span.path).read_text()


def test_a_run_spells_out_no_outcome_with_the_analysis_behind_it(root, monkeypatch):
    spelled = []
    monkeypatch.setattr(Outcome, "__repr__", lambda one: spelled.append(one) or "")
    write_files(root, {"a.py": "def a():\n    # @unwind-hole id=a\n    # @unwind-hole-end\n    pass\n"})
    assert "Filled 0 of 1 hole" in in_process("play", "fill", "--target", root, "--conventions-only")
    assert len(spelled) == 0


def test_holes_are_chosen_and_one_that_was_edited_meanwhile_is_kept(root, model):
    def hole(name, kind):
        lines = [f"def {name}():", f"    # @unwind-hole id={name} kind={kind}", "    'unwind-hole:'"]
        return "\r\n".join([*lines, "    # @unwind-hole-end", ""]).encode()

    def fill(*options):
        return in_process("play", "fill", "--target", root, *options)

    def edit_meanwhile():
        (root / "b.py").write_bytes(hole("c", "auth").replace(b"'unwind-hole:'", b"mine()"))
        return "theirs()"

    (root / "a.py").write_bytes(b"\xef\xbb\xbf" + hole("a", "operation") + hole("b", "auth"))
    (root / "b.py").write_bytes(hole("c", "auth"))
    assert "Filled 0 of 3 holes" in fill("--conventions-only") and not model.requests
    assert fill("--id", "z") == f"refused: no hole in {root} has the id 'z'"
    model.script += ["return 1", edit_meanwhile]
    (only,) = json.loads(fill("--kind", "auth", "--file", "a.py", "--json"))["holes"]
    assert only == {"id": "b", "file": "a.py", "filled": True, "by": "openai:scripted"}
    assert (root / "a.py").read_bytes().startswith(b"\xef\xbb\xbf")
    assert b"auth\r\n    return 1\r\n" in (root / "a.py").read_bytes()
    assert "it was edited meanwhile" in fill("--id", "c") and b"mine()" in (root / "b.py").read_bytes()
    write_settings()
    assert "no model is set, so nothing was sent" in fill()
