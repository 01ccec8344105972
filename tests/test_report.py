"""`unwind report`. `test_mermaid.py` reads its diagrams."""

import re
import shutil
from urllib.parse import unquote

import pytest

from tests.support import SHOP, catalog_of, express_app, write_files
from unwind_analysis.evaluate.values import Library
from unwind_analysis.report import PAGES, report_pages
from unwind_analysis.report.charts import MOST_ARROWS, MOST_BOXES
from unwind_analysis.report.components import Components
from unwind_server.cli.errors import UsageError
from unwind_server.cli.report import write_report

APP = {"app.js": express_app('app.get("/a", (req, res) => res.json({}));')}


def large_library():
    """Each of 20 packages calls eight others."""
    files = {"pyproject.toml": ""}
    for n in range(20):
        others = [(n + step) % 20 for step in range(1, 9)]
        imports = "".join(f"from lib.part{other}.work import run{other}\n" for other in others)
        calls = "; ".join(f"run{other}()" for other in others)
        files[f"lib/part{n}/work.py"] = f"{imports}def run{n}(): {calls}\n"
    return files


def diagrams_in(page):
    return re.findall(r"```mermaid\n(.*?)```", page, re.DOTALL)


def arrows_in(source):
    plain = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), source)
    labels = dict(re.findall(r'^  (n\d+)\W+?"(.*)"', plain, re.MULTILINE))
    found = re.findall(r"^  (n\d+) (-\.?->)\S* .*?(n\d+)$", plain, re.MULTILINE)
    return {f"{labels[source]} {arrow} {labels[target]}" for source, arrow, target in found}


def test_the_shops_pages_have_its_facts():
    pages = report_pages(catalog_of(SHOP), ".")
    assert "| `shop` | `.` | express | 8 |" in pages["architecture.md"]
    for name, arrows in {
        "call-graph.md": {"payOrder --> findOrder"},
        "dependencies.md": {"src/routes/orders.ts --> src/db/schema.ts"},
        "data-flow.md": {"products -.-> POST /api/orders", "POST /api/orders --> orders"},
    }.items():
        assert arrows <= arrows_in(diagrams_in(pages[name])[0])
    assert "| `drizzle-orm` | 4 |" in pages["dependencies.md"]
    assert "| unmounted | `GET /{code}` |" in pages["gaps.md"]


def test_a_large_library_is_folded(root):
    pages = report_pages(catalog_of(write_files(root, large_library())), ".")
    for name in ("call-graph.md", "dependencies.md"):
        assert "Folded by component." in pages[name] and "left out" in pages[name]
        for source in diagrams_in(pages[name]):
            assert 0 < source.count("-->") <= MOST_ARROWS
            assert len(source.splitlines()) - source.count("-->") - 1 <= MOST_BOXES
    assert "## Calls from `lib (rest)`" in pages["call-graph.md"]
    assert "No function was found to read or write" in pages["data-flow.md"]


def test_what_a_guard_does_for_every_endpoint_is_said_once(root):
    shutil.copytree(SHOP, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    guard = "async function audit(req, res, next) { await db.insert(products).values({}); next(); }"
    routes = "".join(f'ordersRouter.get("/x/{n}", audit, listOrders);' for n in range(6))
    with (root / "src/routes/orders.ts").open("a") as source:
        source.write(guard + routes)
    page = report_pages(catalog_of(root), ".")["data-flow.md"]
    assert "| Writes | `products` | 6 |" in page
    arrows = arrows_in(diagrams_in(page)[0])
    assert {one for one in arrows if "/x/0" in one} == {"orders -.-> GET /api/orders/x/0"}


def test_components_divide_only_what_is_large():
    sizes = {"setup.py": 1, "src/app/main.py": 5, "src/app/a/x/one.py": 30, "src/app/a/y/two.py": 1}
    sizes |= {"src/app/b/deep/one.py": 30, "src/app/c/one.py": 33}
    expected = ["(rest)", "src/app (rest)", "src/app/a", "src/app/a", "src/app/b/deep", "src/app/c"]
    assert list(map(Components(sizes).of, sizes)) == expected


@pytest.mark.parametrize(
    ("files", "origins"),
    [
        (
            {
                "a.ts": 'import "./b.js"; import "./lost"; import "fs/promises"; import "node:test";\n'
                'import type { T } from "@scope/kit/deep"; function f() { const x = require("lazy/part"); }',
                "b.ts": "",
            },
            ["b.ts", "@scope/kit", "lazy"],
        ),
        (
            {"a.py": "import os, yaml.nodes\nfrom p import b, c\nfrom .lost import x", "p/__init__.py": ""}
            | {"p/b.py": ""},
            ["yaml", "p/b.py", "p/__init__.py"],
        ),
        (
            {
                "a.go": 'package a\nimport ("os"; "x.io/m/b"; "github.com/o/r/v2/sub"; "gorm.io/gorm/x")',
                "go.mod": "module x.io/m",
                "b/b.go": "package b",
            },
            ["b/", "github.com/o/r", "gorm.io/gorm"],
        ),
        (
            {
                "x/y/A.java": "package x.y; import java.util.List; import static x.y.z.B.of; import x.y.z.*;"
                "import org.kit.web.Get; import lombok.Data; class A {}",
                "x/y/z/B.java": "package x.y.z; class B {}",
            },
            ["x/y/z/B.java", "org.kit", "lombok"],
        ),
    ],
)
def test_an_import_leads_to_a_file_or_a_package(root, files, origins):
    found = catalog_of(write_files(root, files)).details.imports(next(iter(files)))
    assert [one.path if isinstance(one, Library) else one for one in found] == origins


def test_names_stay_text_and_links_lead_to_files(root):
    source = express_app('app.get("/<b>`", (req, res) => { lost["x|y"](); res.sendStatus(req.code); });')
    write_files(root, {"odd (1) #|/app.js": source})
    write_report(root, root.parent / "out", force=False)
    for page in (root.parent / "out").iterdir():
        text = page.read_text()
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / unquote(target)).exists()
        for rows in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
            assert len({len(re.findall(r"(?<!\\)\|", row)) for row in rows.splitlines()}) == 1
    assert "<b>" in (root.parent / "out/gaps.md").read_text()


def test_unchanged_sources_are_not_even_analysed(root, monkeypatch):
    write_files(root, {**APP, "unwind.toml": 'ignore = ["old.js"]'})
    write_report(root, None, force=False)
    page = root / "docs/unwind/report/architecture.md"
    before = page.read_text()
    write_files(
        root, {"old.js": "1", "notes.md": "x", "app.js": APP["app.js"].replace("\n", "\r\n").encode()}
    )
    with monkeypatch.context() as patch:
        patch.delitem(write_report.__globals__, "open_project")
        write_report(root, None, force=False)
    # As a checkout on Windows would have it.
    page.write_bytes(before.replace("\n", "\r\n").encode())
    write_files(root, {"more.js": ""})
    write_report(root, None, force=False)
    assert page.read_text().splitlines()[-1] != before.splitlines()[-1]
    page.unlink()
    write_report(root, None, force=False)
    assert sorted(one.name for one in page.parent.iterdir()) == sorted(PAGES)


def test_no_ones_work_is_overwritten(root):
    out = write_files(write_files(root, APP) / "out", {"gaps.md": "mine"})
    with pytest.raises(UsageError, match=r"gaps\.md was not written by Unwind"):
        write_report(root, out, force=True)
    assert {one.name: one.read_text() for one in out.iterdir()} == {"gaps.md": "mine"}
    with pytest.raises(UsageError, match="is not a folder"):
        write_report(root, out / "gaps.md", force=True)

    (out / "gaps.md").unlink()
    write_report(root, out, force=False)
    write_files(root, {"out/gaps.md": (out / "gaps.md").read_text() + "mine", "more.js": ""})
    with pytest.raises(UsageError, match=r"gaps\.md was edited"):
        write_report(root, out, force=False)
    write_report(root, out, force=True)
    assert "mine" not in (out / "gaps.md").read_text()
