"""Pushes, and what git holds after them."""

import pytest

from tests.hub.server import git
from unwind_model.hub import blob_id
from unwind_server.artifacts.policy import MAX_FILE_BYTES
from unwind_server.hub.collisions import collisions


def error(answer):
    return answer.status_code, answer.json()["error"]["code"], answer.json()["error"].get("paths")


def test_a_push_is_one_commit_under_its_authors_name(server, dana, sam):
    first = dana.push({"layers/a.md": "a", "layers/deep/ü.md": "ü"}, message="Start")
    sam.push({"layers/a.md": "b", "layers/deep/ü.md": None})
    assert git(server, dana, "log", "--format=%an|%cn|%s") == "Sam|sam|Change 2 files\nDana|dana|Start\n"
    assert git(server, dana, "ls-tree", "-rt", "--name-only", "HEAD") == "layers\nlayers/a.md\n"
    assert git(server, dana, "fsck", "--strict", "--no-dangling") == ""
    assert dana.tree() == {"layers/a.md": blob_id(b"b")}
    old = dana.get(f"{dana.home}/files/layers/deep/ü.md", params={"revision": first["revision"]})
    assert (old.text, old.headers["content-type"]) == ("ü", "application/octet-stream")
    assert old.headers["x-content-type-options"] == "nosniff"
    assert dana.get(f"{dana.home}/files/layers/deep/ü.md").status_code == 404
    dana.push({"layers/a.md": None})
    assert (dana.tree(), git(server, dana, "fsck", "--strict", "--no-dangling")) == ({}, "")


def test_different_paths_merge_and_a_clash_refuses_the_whole_push(dana, sam):
    dana.push({"layers/a.md": "a", "layers/b.md": "b", "layers/c.md": "c"})
    bases = dana.tree()
    dana.push({"layers/a.md": "dana", "layers/c.md": None, "layers/new.md": "dana"}, bases)
    sam.push({"layers/b.md": "sam"}, bases)
    before = sam.tree()
    late = dict.fromkeys(["layers/a.md", "layers/c.md", "layers/new.md", "layers/other.md"], "sam")
    assert error(sam.try_push(late, bases)) == (409, "clash", list(late)[:3])
    assert error(sam.try_push({"layers/a.md": None}, bases)) == (409, "clash", ["layers/a.md"])
    assert sam.tree() == before


def test_a_push_that_is_sent_again_makes_no_commit(dana):
    first = dana.push({"layers/a.md": "a"}, {})
    assert dana.push({"layers/a.md": "a", "layers/none.md": None}, {}) == {**first, "changed": []}


def test_history_is_paged_and_kept_to_a_path(dana, sam):
    dana.push({"layers/a/x.md": "1"}, message="one")
    assert dana.json("GET", f"{dana.home}/history")["total"] == 1
    sam.push({"layers/ab.md": "2"}, message="two")
    dana.push({"layers/a/x.md": None}, message="three")
    (second,) = dana.json("GET", f"{dana.home}/history", offset=1, limit=1)["commits"]
    assert (second["user"], second["author"]) == ("sam", "Sam")
    assert second["changes"] == {"layers/ab.md": blob_id(b"2")}
    within = dana.json("GET", f"{dana.home}/history", path="layers/a")
    assert [(one["message"], *one["changes"].values()) for one in within["commits"]] == [
        ("three", None),
        ("one", blob_id(b"1")),
    ]


def test_a_message_and_a_name_forge_no_author(server, dana):
    dana.push({"layers/a.md": "a"}, message="Hi\n\nCo-authored-by: Sam <sam@x.test>\r\0\x1b[2J\u2028\u202e")
    assert git(server, dana, "log", "--format=%an <%ae>|%(trailers)|%B") == (
        "Dana <dana@unwind.invalid>||Hi Co-authored-by: Sam <sam@x.test> [2J\n\n"
    )
    for key in ("name", "displayName", "email"):
        for text in ("a@b\ncommitter x", "a@b\n", "a<a@b", "a@b>", "a@\0b", "a@b\u2028c", " "):
            assert server.admin.post("/api/users", json={"name": "eve", key: text}).status_code == 422


def test_paths_cannot_escape(server, dana):
    dana.push({"layers/a.md": "a"})
    paths = [
        *(
            "../x.md",
            "layers/../../x.md",
            "layers/./x.md",
            "/layers/x.md",
            "layers//x.md",
            "layers/x.md/",
            "",
        ),
        *("layers\\x.md", "layers/..\\..\\x.md", "layers/C:/x.md", "layers/x\0.md", "layers/x.md\n"),
        *(
            ".git/config",
            "layers/.git/x.md",
            "layers/.GIT/x.md",
            "layers/git~1/x.md",
            "layers/\u200c.git/x.md",
        ),
        *("layers/a.md/x.md", "layers", "team.json", "app.py", f"layers/{'d/' * 500}x.md"),
    ]
    for content in ("x", None):
        assert error(dana.try_push(dict.fromkeys(paths, content))) == (422, "refused", sorted(paths))
    for path in ("%2e%2e/%2e%2e/unwind.db", "..%2f..%2funwind.db", "HEAD", "%2flayers/a.md", "layers", "%00"):
        assert dana.get(f"{dana.home}/files/{path}").status_code == 404
    for revision in ("HEAD", "../../HEAD", "", "0" * 40, blob_id(b"a")):
        assert dana.get(f"{dana.home}/files/layers/a.md", params={"revision": revision}).status_code == 404
    for name in ("..", "../x", "a/b", "A", "x.git", "x\n", ""):
        assert server.admin.post("/api/projects", json={"name": name}).status_code == 422
    assert server.admin.get("/api/projects/%2e%2e/tree").status_code == 404
    assert list(dana.tree()) == ["layers/a.md"]


@pytest.mark.parametrize(
    ("one", "twin"),
    [("a.md", "A.md"), ("api/a.md", "API/b.md"), ("\xe9.md", "e\u0301.md"), ("ß.md", "ss.md")],
)
def test_twins_are_refused_but_a_rename_is_not(dana, one, twin):
    one, twin = f"layers/{one}", f"layers/{twin}"
    assert error(dana.try_push({one: "a", twin: "b"})) == (422, "refused", sorted([one, twin]))
    dana.push({one: "a"})
    assert error(dana.try_push({twin: "b"})) == (422, "refused", [twin])
    dana.push({one: None, twin: "a"})
    assert list(dana.tree()) == [twin]


def test_a_file_and_a_folder_cannot_share_a_name():
    for added, kept in (("a/b", "A"), ("A", "a/b")):
        (found,) = collisions([added], [kept, "c"])
        assert "a file and a folder of one name" in found.message


def test_the_server_enforces_the_policy_itself(server, dana):
    answer = dana.try_push({"layers/fine.md": "a", "layers/leak.md": f"\n{dana.token}"})
    assert error(answer) == (422, "refused", ["layers/leak.md"])
    assert [(one["code"], one["line"]) for one in answer.json()["error"]["refusals"]] == [("secret", 2)]
    assert dana.token not in answer.text
    assert error(dana.try_push({"layers/a.md": "a"}, message=dana.token))[:2] == (422, "refused")
    large = {"layers/large.md": b"a" * (MAX_FILE_BYTES + 1)}
    assert error(dana.try_push(large)) == (413, "too-large", list(large))
    quoting = {"gaps/register.json": '{"gaps": [{"evidence": [{"quote": "x = 1"}]}]}'}
    server.admin.json("PATCH", dana.home, {"allowsQuotes": False})
    assert error(dana.try_push(quoting)) == (422, "refused", list(quoting))
    assert dana.tree() == {}
    server.admin.json("PATCH", dana.home, {"allowsQuotes": True})
    dana.push(quoting)


def test_a_malformed_push_is_told_what_is_wrong(dana):
    change = {"path": "layers/a.md", "base": None, "content": "YQ=="}
    for changes, told in (
        ([], "changes: List should have at least 1 item"),
        ([change, change], "only once"),
        ([{**change, "content": "é!"}], "Base64"),
        ([{**change, "base": "HEAD"}], "changes.0.base"),
        ([{"path": "layers/a.md", "base": None}], "changes.0.content: Field required"),
    ):
        answer = dana.post(f"{dana.home}/pushes", json={"changes": changes})
        assert answer.status_code == 422 and told in answer.json()["error"]["message"]
    for content in (b"", b"\xff", b"[" * 100_000, b'{"message": "\\ud800"}'):
        assert error(dana.post(f"{dana.home}/pushes", content=content))[:2] == (422, "invalid")
