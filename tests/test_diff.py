"""`unwind diff`, on repositories that the tests make."""

import gc
import json
import os
import shutil
import subprocess

import pytest

from tests.support import SHOP, express_app, invoke, write_files
from unwind_analysis.project import Project
from unwind_server.cli.errors import UsageError


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    yield
    gc.enable()


def git(root, *arguments):
    settings = ("user.name=t", "user.email=t@example.com", "protocol.file.allow=always")
    options = [word for one in settings for word in ("-c", one)]
    subprocess.run(["git", *options, "-C", root, *arguments], check=True, capture_output=True)


def commit(root, files):
    write_files(root, files)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change")
    return root


def serving(*paths):
    return express_app(*(f'app.get("{path}", (req, res) => res.end());' for path in paths))


def diff(*arguments):
    return invoke("diff", *arguments)


def messages(revision, folder):
    return [one["message"] for one in json.loads(diff(revision, folder, "--format", "json").stdout)]


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_changes_are_listed_with_the_breaking_ones_first(root):
    shutil.copytree(SHOP, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    commit(root, {})
    orders = root / "src/routes/orders.ts"
    replace(orders, 'ordersRouter.get("/:id", getOrder);', 'ordersRouter.get("/count", listOrders);')
    replace(orders, "min(1).default(1),", "min(1).default(1),\n  coupon: z.string().optional(),")
    replace(orders, '"card", ', "")
    replace(root / "src/db/schema.ts", '  quantity: integer("quantity").notNull(),\n', "")
    result = diff("HEAD", root)
    assert result.exit_code == 1
    assert [line.rpartition("  src/")[0] or line for line in result.stdout.splitlines() if line] == [
        "Breaking",
        '  `method` lost "card" in `Payment` (the body of POST /api/orders/{id}/pay)',
        "  GET /api/orders/{id} was removed",
        "Possibly breaking",
        "  `quantity` was removed from the 200 response of GET /api/orders and 2 more",
        "Compatible",
        "  `coupon` was added to `NewOrder` (the body of POST /api/orders)",
        "  GET /api/orders/count was added",
        "Stored data",
        "  The column `orders.quantity` was removed",
        "6 changes since HEAD: 2 breaking, 1 possibly breaking.",
    ]
    assert "was removed  src/routes/orders.ts:18 at HEAD" in result.stdout


def test_a_new_prefix_is_one_change(root):
    routes = 'const r = express.Router(); r.get("/a", a); r.get("/b", b); app.use("{}", r);'
    commit(root, {"app.js": express_app(routes.format("/v1"))})
    write_files(root, {"app.js": express_app(routes.format("/v2"))})
    (change,) = json.loads(diff("HEAD", root, "--format", "json").stdout)
    assert change == {
        "code": "missing-endpoint",
        "severity": "warning",
        "message": "2 endpoints moved from /v1 to /v2",
        "path": "app.js",
        "line": 3,
        "side": "new",
        "impact": "breaking",
        "breaks": True,
        "confidence": 0.99,
        "subject": "/v1",
        "endpoints": ["GET /v1/a", "GET /v1/b"],
    }


def test_compatible_changes_pass_and_markdown_keeps_text_as_text(root):
    commit(root, {"app.js": serving("/a")})
    write_files(root, {"app.js": serving("/a", "/<b>`@c")})
    result = diff("HEAD", root, "--format", "markdown")
    assert result.exit_code == 0
    assert "- `` GET /<b>`@c `` was added (`app.js:4`)" in result.stdout


def test_an_endpoint_that_unresolved_code_may_serve_does_not_fail(root):
    commit(root, {"app.js": serving("/a", "/b")})
    write_files(root, {"app.js": serving("/a") + "app.get(pathOfTheDay(), f);"})
    result = diff("HEAD", root)
    assert (result.exit_code, "GET /b is no longer found" in result.stdout) == (0, True)
    commit(root, {})
    write_files(root, {"app.js": serving("/a", "/b")})
    assert messages("HEAD", root) == ["GET /b was added, unless code that was not resolved served it"]


def test_a_handler_of_every_verb_may_be_narrowed(root):
    commit(root, {"app.js": express_app('app.all("/a", f);')})
    write_files(root, {"app.js": express_app('app.get("/a", g);')})
    result = diff("HEAD", root)
    assert (result.exit_code, "ANY /a became GET /a" in result.stdout) == (0, True)


def test_nothing_is_scanned_if_no_code_changed(root, monkeypatch):
    commit(root, {"app.js": serving("/a"), "README.md": "a", "openapi.yaml": "openapi: 3.1.0"})
    crlf = serving("/a").replace("\n", "\r\n").encode()
    write_files(root, {"app.js": crlf, "README.md": "b", "openapi.yaml": "{", "docs/unwind/spec.json": "{"})
    monkeypatch.setattr(Project, "analyse", None)
    assert diff("HEAD", root).stdout == "No API changes since HEAD.\n"


def test_the_repository_is_left_alone_and_none_of_its_programs_runs(root):
    attributes = "*.js filter=mark diff=mark export-ignore"
    commit(root, {"app.js": serving("/a", "/b"), ".gitattributes": attributes})
    for key in (
        "filter.mark.smudge",
        "filter.mark.clean",
        "diff.mark.textconv",
        "core.fsmonitor",
        "core.pager",
    ):
        git(root, "config", key, "touch ran; cat")
    write_files(root, {"app.js": serving("/a")})

    def state():
        return {path: path.stat().st_mtime_ns for path in root.rglob("*")}

    before = state()
    assert messages("HEAD", root) == ["GET /b was removed"]
    with pytest.raises(UsageError):
        diff(":app.js", root)
    assert state() == before


def test_a_folder_below_the_root_is_compared_alone(root):
    commit(root, {"a [1]/é app.js": serving("/a"), "b/app.js": serving("/b")})
    write_files(root, {"a [1]/é app.js": serving("/c"), "b/app.js": "", "new/app.js": serving("/n")})
    assert messages("HEAD", root / "a [1]") == ["GET /a was removed", "GET /c was added"]
    assert messages("HEAD", root / "new") == ["GET /n was added"]


def test_links_submodules_and_ignored_files_read_as_in_the_work_tree(root, tmp_path):
    routes = 'module.exports = require("express").Router().get("{}", f);'
    library = commit(write_files(tmp_path / "library", {"routes.js": routes.format("/old")}), {})
    (root / "link.js").symlink_to("sub/routes.js")
    (root / "outside.js").symlink_to(library / "routes.js")
    commit(root, {"app.js": express_app('app.use(require("./link"));'), "legacy/app.js": serving("/l")})
    git(root, "submodule", "add", "-q", library, "sub")
    commit(root, {".gitignore": "legacy/"})
    write_files(root, {"sub/routes.js": routes.format("/old") + 'module.exports.get("/new", g);'})
    assert messages("HEAD", root) == ["GET /new was added"]


def test_a_new_setting_is_no_change(root):
    commit(root, {"app.js": express_app('app.get(`${process.env.BASE || "/v1"}/a`, f);')})
    write_files(root, {"unwind.toml": '[settings]\nBASE = "/v2"'})
    assert messages("HEAD", root) == []


def test_a_revision_that_cannot_be_read_gives_its_cause(root, tmp_path, monkeypatch):
    def refusal(*arguments):
        with pytest.raises(UsageError) as caught:
            diff("--", *arguments)
        return str(caught.value)

    assert "is not in a git repository" in refusal("HEAD", root)
    commit(root, {"app.js": serving("/a")})
    commit(root, {"app.js": serving("/b")})
    for revision in ("nope", "--output=x", "HEAD:app.js", "^HEAD", ""):
        assert "is not a commit" in refusal(revision, root)
    assert "Give one revision" in refusal("HEAD~1..HEAD", root)
    assert "does not exist" in refusal("HEAD", root / "nope")
    git(root, "config", "uploadpack.allowFilter", "true")
    for option, cause in (("--depth=1", "shallow"), ("--filter=blob:none", "fetches nothing")):
        git(tmp_path, "clone", "-q", option, root.as_uri(), cause)
        assert cause in refusal("HEAD~1", tmp_path / cause).replace(str(tmp_path / cause), "")
    monkeypatch.setenv("PATH", "")
    assert "git is needed" in refusal("HEAD", root)
