"""`unwind docs`, and what tagged docs do to the Spec, to `check` and to Play."""

import json
import subprocess
import sys

import pytest

from tests.support import in_process, write_files
from tests.tagged.shop import (
    CREATE,
    HEALTH,
    PAGE,
    PAYING,
    SPEC,
    TABLE,
    findings,
    item,
    move_orders,
    save,
    shop_in,
    write_page,
)

ORDERS_PAGE = "docs/unwind/layers/endpoints/orders.md"


@pytest.fixture
def shop(tmp_path):
    return shop_in(tmp_path)


def coverage(root, *options):
    return json.loads(in_process("docs", "coverage", root, "--json", *options))


def test_seeding_adds_only_what_is_missing_and_keeps_every_byte(shop):
    assert "Would add 12 stubs" in in_process("docs", "seed", shop, "--plan")
    assert not (shop / "docs").exists()
    written = f"\ufeff# Mine\r\n{item(CREATE, 'It books stock.', heading='Ordering')}".encode()
    write_files(shop, {ORDERS_PAGE: written})
    assert "Added 11 stubs to 5 pages." in in_process("docs", "seed", shop)
    after = (shop / ORDERS_PAGE).read_bytes()
    assert after.startswith(written + b"\r\n\r\n## GET /api/orders\r\n")
    assert b"> Scanned: Needs credentials (`customer`). Takes `Payment`." in after
    assert in_process("docs", "seed", shop) == "There is nothing to add.\n"
    found = coverage(shop)
    assert (found["documented"], len(found["stubs"]), found["percent"]) == ([CREATE], 11, 8.3)
    assert found["layers"]["endpoints"] == {"documented": 1, "total": 8}
    assert findings(shop) == []


@pytest.mark.parametrize(
    ("content", "cause"), [(b"```sql\nSELECT", "ends inside a fenced block"), (b"\0\0", "is binary")]
)
def test_seeding_writes_nothing_if_a_page_cannot_take_stubs(shop, content, cause):
    write_files(shop, {ORDERS_PAGE: content})
    assert f"orders.md {cause}" in in_process("docs", "seed", shop)
    assert [one.read_bytes() for one in shop.glob("docs/**/*.md")] == [content]


def test_a_slice_has_its_own_coverage(shop):
    write_page(shop, item(TABLE, "Words."), item(HEALTH, "Words."))
    own = {"formatVersion": 1, "members": [TABLE, CREATE]}
    write_files(shop, {"docs/unwind/slices/sales/slice.json": json.dumps(own)})
    found = coverage(shop, "--slice", "sales")
    assert TABLE in found["documented"] and CREATE in found["missing"] and found["slice"] == "sales"
    assert "refused" in in_process("docs", "coverage", shop, "--slice", "none")


def test_tags_reach_the_spec_and_a_hole_and_leave_no_trace(shop, tmp_path):
    save(shop)
    before = (shop / SPEC).read_text()
    tags = {HEALTH: "DON'T", TABLE: "SHOULD", f"{TABLE}.product_id": "MUST", PAYING: "SHOULD"}
    write_page(shop, *(item(name, f"[{tag}] We said so.") for name, tag in tags.items()))
    nodes = save(shop)
    for node, priority in ((HEALTH, "DONT"), (TABLE, "SHOULD"), (PAYING, "SHOULD")):
        assert (nodes[node]["priority"], nodes[node]["rationale"]) == (priority, "We said so.")
    assert nodes[TABLE]["fields"][1]["priority"] == "MUST"
    assert nodes[HEALTH]["provenance"][-1] == {"origin": "docs", "file": PAGE, "line": 5}
    assert save(shop) == nodes and findings(shop) == []
    target = tmp_path / "new"
    in_process("play", "generate", "--spec", shop / SPEC, "--kit", "hono-drizzle-zod", "--target", target)
    code = "".join(one.read_text() for one in target.glob("src/**/*.ts"))
    assert "doc=layers/notes.md#payorder" in code and HEALTH not in code
    write_page(target, item(CREATE, "Words."))
    assert findings(target) == []
    (shop / PAGE).unlink()
    (shop / PAGE).parent.rmdir()
    save(shop)
    assert (shop / SPEC).read_text() == before


def test_a_verdict_wins_until_it_is_withdrawn(shop):
    write_page(shop, item(HEALTH, "[DONT] Unused."))
    in_process("review", shop, "--verdict", "keep", "--node", HEALTH, "--reason", "Probes")
    node = save(shop)[HEALTH]
    assert (node["priority"], node.get("rationale")) == ("MUST", None)
    assert [node["conflicts"][0][side]["claim"] for side in ("kept", "dropped")] == [
        "the verdict keep",
        "DONT",
    ]
    assert "the verdict keep in the saved Spec, which wins" in in_process(
        "review", shop, "--kind", "conflict"
    )
    in_process("review", shop, "--withdraw", HEALTH)
    node = save(shop)[HEALTH]
    assert (node["priority"], node["conflicts"]) == ("DONT", [])


def test_a_tag_on_a_dropped_node_is_still_for_review(shop):
    write_page(shop, item(HEALTH, "[MUST] Probes."))
    in_process("review", shop, "--verdict", "drop", "--node", HEALTH, "--reason", "Unused")
    assert "conflict: GET /health priority" in in_process("review", shop, "--kind", "conflict")


def test_what_a_person_wrote_in_the_saved_spec_stays(shop):
    mine = "endpoints:\n  # Planned\n  - {id: 'endpoint::GET /new', rationale: Mine}\n"
    write_files(shop, {"docs/unwind/spec.yaml": mine})
    write_page(shop, item("endpoint::GET /new", "[SHOULD] Theirs."))
    for expected in ("priority: SHOULD", "# Planned"):
        in_process("spec", shop, "-o", shop / "docs/unwind/spec.yaml")
        text = (shop / "docs/unwind/spec.yaml").read_text()
        assert expected in text and "rationale: Mine" in text and findings(shop) == []
        write_page(shop, "Nothing")
    assert "SHOULD" not in text and "Theirs" not in text


def test_a_former_id_still_counts_and_is_mended(shop):
    write_page(shop, item(CREATE, "[SHOULD] Why."), item(PAYING, "[DONT] Why."))
    save(shop)
    move_orders(shop)
    nodes = save(shop)
    assert [nodes[one.replace("orders.ts", "sales.ts")]["priority"] for one in (CREATE, PAYING)] == [
        "SHOULD",
        "DONT",
    ]
    assert [one[:2] for one in findings(shop)] == [("stale-anchor", "info")] * 2
    assert len(coverage(shop)["documented"]) == 2
    in_process("check", shop, "--fix")
    assert findings(shop) == [] and "orders.ts" not in (shop / PAGE).read_text()


def test_without_a_saved_spec_a_move_is_guessed(shop):
    gone = "endpoint:src/app.ts:DELETE /all"
    write_page(shop, item(CREATE, "Words."), item(PAYING, "Words."), item(gone, "[MUST]"))
    move_orders(shop)
    assert [one["line"] for one in coverage(shop)["stale"]] == [3, 9, 15]
    assert "2 nodes got no stub" in in_process("docs", "seed", shop)
    in_process("check", shop, "--fix")
    assert findings(shop) == [
        ("stale-anchor", "warning", f"{gone} names nothing in the code."),
        ("invalid-tag", "warning", "[MUST] on DELETE /all needs a rationale, and has no effect without."),
    ]


def test_docs_that_git_ignores_still_give_their_tags(shop):
    write_files(shop, {".gitignore": "docs/\n"})
    write_page(shop, item(HEALTH, "[SHOULD] Why."))
    assert save(shop)[HEALTH]["priority"] == "SHOULD"


def test_a_project_without_tagged_docs_imports_nothing_of_them(root):
    write_files(root, {"README.md": "# A", "app.py": "from flask import Flask\napp = Flask('a')\n"})
    program = (
        "import sys; from tests.support import in_process\n"
        "for command in ('spec', 'check'): in_process(command, sys.argv[1])\n"
        "print([one for one in sys.modules if one.startswith(('markdown_it', 'unwind_analysis.tagged'))])"
    )
    done = subprocess.run([sys.executable, "-c", program, root], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"
