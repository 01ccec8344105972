"""Generating into a target, again and again."""

import json
import shutil
import sys

import pytest

from tests.target_support import Rebuild, interrupted
from unwind_play.targets import folder
from unwind_play.targets.ejecting import eject
from unwind_play.targets.folder import TargetError
from unwind_play.targets.generating import WorkInTheWayError
from unwind_play.targets.opening import open_target
from unwind_play.targets.state import ASIDE_PATH, HOLES_PATH, STATE_PATH, read_state
from unwind_server.cli import main

A, B, MORE = ("a", "/a"), ("b", "/b"), ("more", "/a/more")


@pytest.fixture
def rebuild(tmp_path):
    made = Rebuild(tmp_path / "one")
    made.specify(A, B)
    made.generate()
    made.fill("a", "return 1")
    return made


@pytest.fixture
def play(rebuild, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unwind", "play", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(rebuild.target)
    return run


def actions(plan):
    return {one.path: one.action for one in plan.changes if one.action != "same"}


def copies(rebuild):
    return [data for path, data in rebuild.files().items() if path.endswith(".bak")]


def test_the_same_input_gives_the_same_bytes_anywhere(rebuild, tmp_path):
    other = Rebuild(tmp_path / "deep" / "two")
    other.specify(A, B)
    other.generate()
    other.fill("a", "return 1")
    assert actions(rebuild.generate()) == {}
    assert other.files() == rebuild.files()
    assert read_state(rebuild.target).map == {"a": ["app/a.py"], "b": ["app/b.py"]}
    listed = json.loads(rebuild.files()[HOLES_PATH])["holes"]
    assert [(one["id"], one["file"]) for one in listed] == [("a", "app/a.py"), ("b", "app/b.py")]


def test_a_plan_lists_files_map_and_holes_and_writes_nothing(rebuild, play, tmp_path):
    new = tmp_path / "new"
    code, said = play("generate", "--spec", rebuild.spec, "--kit", rebuild.kit, "--target", new, "--plan")
    assert (code, new.exists()) == (0, False)
    assert all(one in said for one in ("create  app/a.py", "a -> app/a.py", "b in app/b.py"))


def test_later_runs_use_what_is_pinned_wherever_it_has_moved(rebuild, tmp_path):
    rebuild.generate(profile="other")
    moved = Rebuild(shutil.copytree(tmp_path / "one", tmp_path / "moved"))
    shutil.rmtree(tmp_path / "one")
    assert actions(moved.generate(spec=None, kit=None)) == {}
    assert open_target(moved.target).kit.profile["db"] == "other"
    assert actions(moved.generate(profile="default")) == {"settings.json": "update"}


def test_another_version_needs_repin(rebuild, play):
    (rebuild.kit / "kit.yaml").write_text("name: small\nversion: 1.1.0\n")
    code, said = play("generate")
    assert (code, "pins the kit small@1.0.0, not the kit small@1.1.0" in said) == (2, True)
    assert play("generate", "--repin")[0] == 0
    assert (read_state(rebuild.target).kit.version, rebuild.body("a")) == ("1.1.0", "return 1")


def test_a_first_run_names_its_target(rebuild, play, monkeypatch):
    monkeypatch.chdir(rebuild.kit)
    code, said = play("generate", "--spec", rebuild.spec, "--kit", ".")
    assert (code, "--target" in said) == (2, True)


@pytest.mark.parametrize("moved", [("a", "/c"), ("new", "/b/c", "a")], ids=["file", "alias"])
def test_a_body_moves_with_the_imports_that_it_uses(rebuild, moved):
    rebuild.specify(A, B, MORE)
    rebuild.generate()
    rebuild.fill("a", "return json.dumps(os.sep)")
    rebuild.edit("app/a.py", "import os\n", "import json\nimport os\nimport sys\n")
    rebuild.specify(moved, B, MORE)
    plan = rebuild.generate()
    files = rebuild.files()
    assert (rebuild.body(moved[0]), plan.aside) == ("return json.dumps(os.sep)", [])
    assert files["app/a.py"].startswith(b"import os\nimport sys\n\n")
    assert files[f"app/{moved[1][1]}.py"].startswith(b"import json\nimport os\n\n")


def test_an_import_that_was_pointed_elsewhere_stays_so(rebuild):
    rebuild.edit("app/a.py", "import os\n", "from compat import os\n")
    rebuild.specify(A, B, MORE)
    rebuild.generate()
    assert rebuild.files()["app/a.py"].startswith(b"from compat import os\n\n")


def test_a_half_written_hole_is_kept(rebuild):
    half = 'total = (1 +\nraise NotImplementedError("unwind-hole: open")'
    rebuild.fill("a", half)
    rebuild.specify(A, B, MORE)
    assert {hole.id: how for hole, how in rebuild.generate().holes}["a"] == "open"
    assert rebuild.body("a") == half.replace("\n", "\n    ")


def test_a_new_indentation_leaves_a_strings_lines_alone(rebuild):
    rebuild.fill("a", 'if os:\n    return """one\ntwo"""')
    template = rebuild.kit / "recipes/routes/t"
    template.write_text(template.read_text().replace("    {{ hole", "  {{ hole").replace("(4)", "(2)"))
    rebuild.specify(A, B, MORE)
    rebuild.generate()
    assert rebuild.body("a") == 'if os:\n      return """one\n    two"""'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("import os", "\ufeffimport os"),
        ("    ", "\t"),
        ('(path="/a", limit=(1 + 2) * 3)', "(\n    path = '/a',\n    limit=((1+2)*3),\n)"),
        ("import os\n", ""),
    ],
)
def test_reformatting_is_no_edit(rebuild, old, new):
    rebuild.edit("app/a.py", old, new)
    rebuild.edit("settings.json", "{", "{\n  ")
    assert actions(rebuild.generate()) == {}
    rebuild.specify(A, B, MORE)
    assert actions(rebuild.generate()) == {"app/a.py": "update"}
    assert (rebuild.body("a"), b"\r\n" in rebuild.files()["app/a.py"]) == ("return 1", new == "\r\n")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(1 + 2) * 3", "1 + 2 * 3", "was edited outside its holes"),
        ('"/a"', '"/a "', "was edited outside its holes"),
        ("import os", "import os  # why", "was edited outside its holes"),
        ("    # @unwind-hole-end\n", "", "has a broken marker in line 6"),
        ("@unwind-hole", "was", "was edited outside its holes"),
    ],
)
def test_an_edit_is_replaced_only_by_force_which_keeps_a_copy(rebuild, play, old, new, cause):
    rebuild.edit("app/a.py", old, new)
    rebuild.specify(A, B, MORE)
    before = rebuild.files()
    code, said = play("generate")
    assert (code, f"app/a.py {cause}" in said, rebuild.files()) == (2, True, before)
    assert play("generate", "--force")[0] == 0
    assert copies(rebuild) == [before["app/a.py"]]
    assert actions(rebuild.generate()) == {}


def test_an_edited_file_that_needs_no_change_does_not_stop_a_run(rebuild, play):
    rebuild.edit("settings.json", "own", "mine")
    rebuild.specify(A, B, MORE)
    code, said = play("generate")
    assert (code, "settings.json was edited" in said, "updated  app/a.py" in said) == (0, True, True)
    assert b"mine" in rebuild.files()["settings.json"]


def test_a_file_that_was_there_before_needs_force(rebuild):
    (rebuild.target / "app/c.py").write_bytes(b"caf\xe9")
    rebuild.specify(A, B, ("c", "/c"))
    with pytest.raises(WorkInTheWayError):
        rebuild.generate()
    rebuild.generate(force=True)
    assert copies(rebuild) == [b"caf\xe9"]


def test_a_body_is_set_aside_and_returns_with_its_node(rebuild, play):
    rebuild.fill("a", "return json.dumps(1)")
    rebuild.edit("app/a.py", "import os", "import json\nimport os")
    before = rebuild.files()
    rebuild.specify(B)
    said = play("generate")[1]
    assert ("removed  app/a.py" in said, "The body of a from app/a.py is set aside" in said) == (True, True)
    assert b"return json.dumps(1)" in rebuild.files()[ASIDE_PATH]
    rebuild.specify(A, B)
    assert "The body of a returns" in play("generate")[1]
    assert rebuild.files() == before


def test_of_two_bodies_for_one_hole_the_other_is_set_aside(rebuild):
    rebuild.fill("b", "return 2")
    rebuild.specify(("b", "/b", "a"))
    assert [(one.lines, one.reason) for one in rebuild.generate().aside] == [(["    return 1"], "displaced")]
    assert rebuild.body("b") == "return 2"


def test_an_edited_file_that_is_no_longer_generated_stays(rebuild):
    rebuild.edit("app/b.py", "import os", "import os\nmine = 1")
    rebuild.specify(A)
    assert actions(rebuild.generate()) == {"app/b.py": "released"}
    assert (actions(rebuild.generate()), b"mine" in rebuild.files()["app/b.py"]) == ({}, True)


def test_a_changed_first_migration_is_pointed_out(rebuild, play):
    rebuild.specify(A, B, entities=[{"table": "notes", "fields": []}])
    assert "The first migration, migrations/0001.sql, changes" in play("generate")[1]


def test_a_lost_state_loses_nothing(rebuild):
    before = rebuild.files()
    shutil.rmtree(rebuild.target / "docs")
    rebuild.generate()
    assert rebuild.files() == before
    shutil.rmtree(rebuild.target / "docs")
    rebuild.specify(A, B, MORE)
    with pytest.raises(WorkInTheWayError):
        rebuild.generate()
    rebuild.generate(force=True)
    assert rebuild.body("a") == "return 1"


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (STATE_PATH, "<<<<<<<", "play.json cannot be read: it is not JSON"),
        (STATE_PATH, '{"formatVersion": 2}', "upgrade Unwind"),
        (ASIDE_PATH, '{"bodies": [{}]}', "set-aside.json cannot be read: bodies.0.id"),
    ],
)
def test_a_stored_file_that_cannot_be_read_stops_the_run(rebuild, path, text, cause):
    (rebuild.target / path).write_text(text)
    with pytest.raises(TargetError, match=cause):
        rebuild.generate(force=True)


def test_nothing_outside_the_target_is_touched(rebuild, tmp_path):
    outside = (rebuild.target / "app").rename(tmp_path / "outside")
    (rebuild.target / "app").symlink_to(outside)
    rebuild.specify(MORE)
    with pytest.raises(TargetError, match="app is a symbolic link"):
        rebuild.generate(force=True)
    (rebuild.target / "app").unlink()
    rebuild.edit(STATE_PATH, "app/b.py", "../../outside/b.py")
    with pytest.raises(TargetError, match="is no path that Unwind writes"):
        rebuild.generate(force=True)
    assert sorted(one.name for one in outside.iterdir()) == ["a.py", "b.py"]


def test_a_second_run_at_once_is_refused(rebuild):
    with folder.locked(rebuild.target), pytest.raises(TargetError, match="another run"):
        rebuild.generate()


def test_a_file_saved_during_the_run_is_not_overwritten(rebuild, monkeypatch):
    write = folder.write

    def saving(target, path, data):
        rebuild.fill("a", "return 2")
        write(target, path, data)

    rebuild.specify(A, B, MORE)
    with monkeypatch.context() as patch, pytest.raises(TargetError, match="changed during this run"):
        patch.setattr(folder, "write", saving)
        rebuild.generate()
    rebuild.generate()
    assert rebuild.body("a") == "return 2"


def test_the_next_run_completes_one_that_stopped_at_any_write(rebuild, tmp_path):
    rebuild.specify(A, B, MORE, ("c", "/c"), ("d", "/d"))
    rebuild.generate()
    for identity in ("b", "c", "d"):
        rebuild.fill(identity, f"return {identity!r}")
    rebuild.specify(A, B, MORE, ("c", "/c"))
    rebuild.generate()
    rebuild.edit("app/b.py", "import os", "import os\nmine = 1")
    rebuild.specify(("a", "/b/a"), ("new", "/a/b", "b"), ("d", "/d"), MORE)
    outcomes = []
    for writes in range(20):
        copy = Rebuild(shutil.copytree(tmp_path / "one", tmp_path / str(writes)))
        try:
            with interrupted(after=writes):
                copy.generate(force=True)
            break
        except KeyboardInterrupt:
            copy.generate(force=True)
            outcomes.append(copy.files())
    assert len(outcomes) == 11
    assert all(one == copy.files() for one in outcomes)
    assert [copy.body(one) for one in ("a", "new", "d")] == ["return 1", "return 'b'", "return 'd'"]


def test_a_killed_runs_draft_is_swept_away(rebuild):
    before = rebuild.files()
    (rebuild.target / "app/.unwind-a1b2c3d4").mkdir()
    (rebuild.target / "app/.unwind-a1b2c3d4/b.py").write_text("imp")
    rebuild.generate()
    assert rebuild.files() == before


def test_ejecting_drops_markers_and_state_and_keeps_ids(rebuild, play):
    rebuild.edit("app/a.py", "\n", "\r\n")
    code, said = play("eject")
    assert (code, "app/b.py still has the placeholder of b" in said) == (0, True)
    files = rebuild.files()
    assert files["app/a.py"].endswith(
        b'# @unwind-id a\r\ndef get_a(path="/a", limit=(1 + 2) * 3):\r\n    return 1\r\n'
    )
    assert not any(path.startswith("docs") or b"@unwind-hole" in data for path, data in files.items())
    with pytest.raises(WorkInTheWayError):
        rebuild.generate()


@pytest.mark.parametrize("options", [[], ["--plan"]])
def test_a_spec_that_omits_operations_gets_one_note(rebuild, play, options):
    assert "operations" not in play("generate", *options)[1]
    rebuild.specify(A, B, omitted=["operations", "events", "configKeys"])
    code, said = play("generate", *options)
    (line,) = (one for one in said.splitlines() if "operations" in one)
    assert (code, line.startswith("unwind: this Spec has no operations")) == (0, True)
    assert "unwind spec --operations" in line


def test_a_broken_marker_stops_ejecting(rebuild):
    rebuild.edit("app/b.py", "hole-end", "whole-end")
    before = rebuild.files()
    with pytest.raises(TargetError, match="broken marker"):
        eject(rebuild.target)
    assert rebuild.files() == before


@pytest.mark.parametrize("kit", ["hono-drizzle-zod", "fastapi-sqlalchemy"])
def test_a_conventions_fill_is_made_afresh_until_someone_touches_it(tmp_path, kit):
    rebuild = Rebuild(tmp_path)

    def generated(table, **options):
        fields = [{"name": "id", "type": "integer", "primary": True}]
        endpoints = [{"id": verb, "method": verb, "path": f"/{table}/{{id}}"} for verb in ("GET", "DELETE")]
        entities = [{"id": "note", "table": table, "fields": fields}]
        rebuild.spec.write_text(json.dumps({"entities": entities, "endpoints": endpoints}))
        return {hole.id: how for hole, how in rebuild.generate(kit=kit, **options).holes}

    assert generated("notes") == {"GET": "convention", "DELETE": "convention"}
    rebuild.fill("GET", mine := "notes()")
    assert generated("memos", fills=False) == {"GET": "kept", "DELETE": "convention"}
    assert (rebuild.body("GET"), "memos" in rebuild.body("DELETE")) == (mine, True)
