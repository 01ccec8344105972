import json
import shutil
import subprocess

import pytest

from tests.sharing.test_policy import GITHUB
from unwind_server.cli.sharing import push as push_command
from unwind_server.sync.checkout import Checkout

A, B = "layers/a.md", "layers/b.md"


@pytest.fixture
def shared(dana, sam):
    dana.pushes({A: "a\n", B: "b\n"})
    sam.does("pull")


def test_pushes_to_different_paths_merge(shared, dana, sam):
    dana.pushes({A: "dana\n"}, "-m", "Say more")
    sam.writes({B: "sam\n"})
    assert sam.status() == {"ahead": [B], "behind": [A]}
    assert "`unwind pull` has 1 change" in sam.runs("push").err
    for one in (dana, sam):
        one.does("pull")
        assert (one.reads(A), one.reads(B), one.status()) == ("dana\n", "sam\n", {})
    commits = dana.api.json("GET", f"{dana.api.home}/history")["commits"]
    assert [(one["user"], *one["changes"]) for one in commits[:2]] == [("sam", B), ("dana", A)]
    assert commits[1]["message"].strip() == "Say more"
    assert (dana.does("push"), dana.does("pull")) == ("Nothing to push.\n", "Nothing to pull.\n")


def test_a_clash_sends_nothing_and_overwrites_nothing(shared, dana, sam):
    dana.pushes({A: "dana\n"})
    sam.writes({A: "sam\n", B: "more\n"})
    for command in ("push", "pull"):
        outcome = sam.runs(command)
        assert outcome.code == 1
        assert f"{A}: changed here, changed on the server" in outcome.out
    assert (sam.reads(A), sam.reads(f".sync/theirs/{A}"), sam.on_server(B)) == ("sam\n", "dana\n", "b\n")
    assert f"--- server/{A}\n+++ local/{A}\n@@ -1,1 +1,1 @@\n-dana\n+sam\n" in sam.does("status", "--diff")

    sam.does("pull", "--theirs", f"docs/unwind/{A}")
    assert (sam.reads(A), sam.reads(f".sync/kept/1/{A}"), sam.status()) == ("dana\n", "sam\n", {"ahead": [B]})
    assert not (sam.top / ".sync/theirs").exists()


def test_a_diff_leaves_out_what_only_one_side_has(shared, dana, sam):
    dana.pushes({"layers/theirs.md": "theirs\n"})
    sam.writes({A: "edited\n", "layers/mine.md": "mine\n"})
    (sam.top / B).unlink()
    lines = sam.does("status", "--diff").splitlines()
    assert [one for one in lines if one.startswith("+++")] == [f"+++ local/{A}"]


def test_ours_overrules_only_the_side_that_was_shown(shared, dana, sam):
    dana.pushes({A: "first\n"})
    sam.writes({A: "sam\n"})
    assert sam.runs("push").code == 1
    dana.pushes({A: "second\n"})
    assert sam.runs("push", "--ours", A).code == 1
    assert sam.reads(f".sync/theirs/{A}") == "second\n"
    sam.does("push", "--ours", A)
    assert (sam.on_server(A), sam.status()) == ("sam\n", {})


def test_a_push_that_is_overtaken_reports_the_clash(shared, dana, sam, monkeypatch):
    send = push_command.send
    monkeypatch.setattr(push_command, "send", lambda *given: dana.api.push({A: "dana\n"}) and send(*given))
    sam.writes({A: "sam\n"})
    outcome = sam.runs("push")
    assert (outcome.code, A in outcome.out, sam.on_server(A)) == (1, True, "dana\n")


def test_deletions_travel_but_not_over_edits(shared, dana, sam):
    dana.writes({"baseline.json": "{}"})
    for path in (A, B):
        (dana.top / path).unlink()
    dana.does("push")
    sam.writes({B: "sam\n"})
    assert f"{B}: changed here, deleted on the server" in sam.runs("pull").out
    assert (not (sam.top / A).exists(), sam.reads(B)) == (True, "sam\n")
    sam.does("push", "--ours", B)
    assert sam.on_server(B) == "sam\n"


def test_a_missing_folder_deletes_nothing_unasked(shared, dana):
    dana.pushes({"baseline.json": "{}"})
    shutil.rmtree(dana.top / "layers")
    assert "--delete-missing" in dana.runs("push").err
    assert dana.status() == {"missing": [A, B]}
    dana.does("pull", "--only", A)
    assert dana.reads(A) == "a\n"
    shutil.rmtree(dana.top / "layers")
    (dana.top / "baseline.json").unlink()
    assert dana.status() == {"missing": ["baseline.json", A, B]}
    dana.does("push", "--delete-missing", "--only", "layers")
    assert list(dana.api.tree()) == ["baseline.json"]


def test_a_clone_has_no_state_and_undoes_nothing(shared, dana, sam):
    def git(*arguments):
        options = ["-c", "user.name=Dana", "-c", "user.email=dana@example.com"]
        return subprocess.run(["git", *options, *arguments], cwd=dana.root, check=True, capture_output=True)

    git("init"), git("add", "."), git("commit", "-m", "Share")
    assert b".sync" not in git("ls-files").stdout
    dana.api.push({A: "newer\n", B: None, "layers/c.md": "c\n"})
    sam.root = sam.home / "clone"
    git("clone", ".", sam.root)
    assert sam.does("push") == "Nothing to push.\n"
    sam.does("pull")
    assert {one.name: one.read_text() for one in (sam.top / "layers").iterdir()} == {
        "a.md": "newer\n",
        "c.md": "c\n",
    }


def test_a_clone_that_first_syncs_a_part_undoes_nothing(shared, dana):
    dana.api.push({A: "newer\n", B: None, "layers/c.md": "c\n"})
    shutil.rmtree(dana.top / ".sync")
    dana.does("pull", "--only", "layers/c.md")
    assert dana.status() == {"behind": [A, B]}


def test_a_damaged_revision_is_named(shared, dana):
    state = json.loads(dana.reads(".sync/state.json"))
    dana.writes({".sync/state.json": json.dumps(state | {"revision": "\ud800"})})
    assert "state.json: it is damaged" in dana.is_refused("status")


def test_a_copy_that_lacks_a_file_does_not_delete_it(shared, dana):
    dana.root = shutil.copytree(dana.root, dana.home / "copy", ignore=shutil.ignore_patterns("b.md"))
    assert dana.status() == {"behind": [B]}


def test_a_server_that_has_lost_its_history_deletes_nothing(shared, dana, hub):
    """To the client, another project under the same state is just such a server."""
    project = f"{dana.api.project}-anew"
    hub.team(project, "dana")
    for path in ("team.json", ".sync/state.json"):
        dana.writes({path: json.dumps(json.loads(dana.reads(path)) | {"project": project})})
    assert "no longer has the revision" in dana.runs("pull").err
    assert dana.status() == {"ahead": [A, B]}


@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_pull_that_is_interrupted_is_finished_by_the_next(shared, dana, sam, monkeypatch, keeps_state):
    dana.pushes({A: "new\n", B: "new\n"})
    fetch = Checkout.fetch
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            Checkout, "fetch", lambda self, path, blob: 1 / 0 if path == B else fetch(self, path, blob)
        )
        if not keeps_state:
            patch.setattr(Checkout, "save", lambda _: None)
        sam.runs("pull")
    dana.pushes({A: "newer\n"})
    assert sam.status() == {"behind": [A, B]}
    sam.does("pull")
    assert (sam.reads(A), sam.reads(B)) == ("newer\n", "new\n")


def test_an_edit_during_a_pull_is_kept(shared, dana, sam, monkeypatch):
    dana.pushes({A: "dana\n"})
    fetch = Checkout.fetch
    monkeypatch.setattr(Checkout, "fetch", lambda *given: sam.writes({A: "typed\n"}) or fetch(*given))
    assert f"{A} changed during the pull" in sam.runs("pull").err
    assert (sam.reads(A), sam.status()) == ("typed\n", {"clashes": [A]})


def test_a_slice_is_pushed_and_pulled_alone(dana, sam):
    own, other = "slices/orders/docs/a.md", "slices/orders-2/docs/a.md"
    dana.pushes({own: "own\n", other: "other\n", A: "a\n"}, "--slice", "orders")
    assert list(dana.api.tree()) == [own]
    dana.does("push")
    sam.does("pull", "--slice", "orders")
    assert sam.status() == {"behind": [A, other]}
    assert "there is no slice ordres" in sam.is_refused("pull", "--slice", "ordres")


def test_source_and_links_stay_here(shared, dana, sam):
    (dana.root / "app.py").write_text("print('source')")
    (dana.top / A).unlink()
    (dana.top / A).symlink_to(dana.root / "app.py")
    (dana.top / "report").symlink_to(dana.root)
    dana.writes({"layers/copy.py": "print('source')"})
    before = dana.api.tree()
    assert "links are not followed" in dana.runs("push").err
    assert dana.api.tree() == before
    assert dana.status()["unshared"] == ["layers/copy.py"]

    sam.pushes({A: "sam\n", "report/gaps.md": "sam\n"})
    assert dana.runs("pull").code == 1
    assert ((dana.root / "app.py").read_text(), (dana.root / "gaps.md").exists()) == (
        "print('source')",
        False,
    )


def test_a_secret_stops_the_whole_push(dana):
    dana.writes({A: "fine\n", "spec.json": f'{{\n"configKeys": [{{"name": "X", "default": "{GITHUB}"}}]}}'})
    said = dana.is_refused("push")
    assert "spec.json:2: it has a GitHub token" in said
    assert "reads from the environment" in said
    assert (GITHUB[-8:] in said, dana.api.tree()) == (False, {})

    marker = said.partition("add the key ")[2].partition(" to spec.json")[0]
    dana.writes({"spec.json": dana.reads("spec.json").replace("{", f"{{{marker},", 1)})
    assert "A push would send 2 files" in dana.does("push", "--dry-run")
    assert dana.api.tree() == {}
    dana.does("push")
    assert list(dana.api.tree()) == [A, "spec.json"]


def test_a_name_can_change_in_case_alone(shared, dana, sam):
    (dana.top / A).rename(dana.top / "layers/A.md")
    dana.does("push")
    sam.does("pull")
    assert sorted(one.name for one in (sam.top / "layers").iterdir()) == ["A.md", "b.md"]
