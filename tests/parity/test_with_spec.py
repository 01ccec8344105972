import json

from tests.parity.services import goldens, observe, parity, run, write_scenarios
from tests.support import express_app, write_files

SPEC = """
    endpoints:
      - {id: "endpoint:a.js:GET /a", aliases: ["endpoint:old.js:GET /a"], entities: ["table::things"]}
      - {id: "endpoint:a.js:GET /b/{id}", priority: DONT}
      - {id: "endpoint:a.js:GET /b/mine"}
      - {id: "endpoint:a.js:GET /c", verdict: fix-in-rebuild}
      - {id: "endpoint:a.js:GET /d", priority: SHOULD}
    entities:
      - {table: things, fields: [id, {name: fax, priority: DONT}]}
"""
APP = express_app(
    'app.get("/a", (req, res) => res.json({ n: 1 }));',
    'app.get("/b", (req, res) => res.status(201).json({ n: 1 }));',
)


def scenario(name, path, rest="record: true", covers=None):
    covered = covers or f"endpoint:a.js:GET {path}"
    return f"{{id: {name}, covers: '{covered}', when: {{http: {{path: {path}}}}}, {rest}}}"


def test_dropped_nodes_are_left_out_and_the_uncovered_are_listed(root):
    write_files(root, {"docs/unwind/spec.yaml": SPEC})
    write_scenarios(
        root,
        a=scenario("a", "/a", covers="endpoint:old.js:GET /a"),
        b=scenario("b", "/b/1"),
        m=scenario("mine", "/b/mine"),
    )
    observe(root, {"GET /a": (200, {"n": 1, "fax": "1"}), "GET /b/1": (200, {})})
    ran = parity(root, {"GET /a": (200, {"n": 1})}, "--json")
    assert (ran.code, ran.verdicts) == (0, {"a": "passed", "b": "left-out", "mine": "passed"})
    assert ran.data["parity"] == {"must": 2, "passed": 2, "percent": 100}
    assert ran.data["uncovered"] == ["endpoint:a.js:GET /c", "table::things"]
    assert ran.data["onlyRefused"] == ["endpoint:a.js:GET /b/mine"]


def test_a_node_to_be_fixed_is_held_to_the_corrected_result(root):
    write_files(root, {"docs/unwind/spec.yaml": SPEC})
    write_scenarios(root, fix=scenario("fix", "/c", "then: {json: {n: 2}}"), old=scenario("old", "/c"))
    ran = observe(root, lambda _: (200, {"n": 1}), "--json")
    assert ran.verdicts == {"fix": "passed", "old": "passed"}
    assert goldens(root)["fix"][0]["json"] == {"n": 1}
    assert parity(root, lambda _: (200, {"n": 1}), "--json").differences == [("$.n", 2, 1)]
    ran = parity(root, lambda _: (200, {"n": 2}), "--json")
    assert ran.verdicts == {"fix": "passed", "old": "not-runnable"}
    assert "endpoint:a.js:GET /c" not in ran.data["uncovered"]


def test_a_happy_path_that_was_refused_covers_nothing(root):
    write_files(root, {"docs/unwind/spec.yaml": SPEC})
    write_scenarios(root, a=scenario("a", "/a", "then: {status: 200}, record: true"))
    observe(root, lambda _: (401, {}))
    ran = parity(root, lambda _: (401, {}), "--json")
    assert (ran.verdicts, "endpoint:a.js:GET /a" in ran.data["uncovered"]) == ({"a": "passed"}, True)


def test_what_was_seen_is_in_the_spec_and_a_contradiction_is_for_review(root):
    write_files(root, {"a.js": APP})
    write_scenarios(root, a=scenario("a", "/a"), b=scenario("b", "/b", "then: {status: 201}"))
    answers = {"GET /a": (200, {"n": "one"}), "GET /b": (202, {})}
    assert observe(root, answers).code == 0
    spec = root / "docs/unwind/spec.json"
    for _ in ("as written", "after a rescan"):
        first, second = json.loads(spec.read_text())["endpoints"]
        assert first["provenance"][-1]["origin"] == "observed"
        assert first["observed"]["responses"]["200"]["properties"] == {"n": {"type": "string"}}
        assert second["observed"]["contradictions"] == [
            {"scenario": "b", "subject": "status", "expected": "201", "seen": "202"}
        ]
        assert run("spec", root, "-o", spec).code == 0

    def conflicts():
        return sorted(
            one["subject"] for one in run("review", root, "--kind", "conflict", "--format", "json").data
        )

    assert conflicts() == [
        "GET /a response 200.n contradiction",
        "GET /b response 202 contradiction",
        "GET /b status in b contradiction",
    ]
    observe(root, {"GET /a": (200, {"n": 1})}, "--only", "GET /a")
    assert len(conflicts()) == 2
    observe(root, {"GET /a": (200, {"n": 1}), "GET /b": (201, {"n": 1})})
    assert conflicts() == []
    assert run("check", root).code == 0


def test_a_written_spec_keeps_its_comments(root):
    file = (
        write_files(root, {"own.yaml": "# Mine\nendpoints:\n  - {method: get, path: /a} # First\n"})
        / "own.yaml"
    )
    write_scenarios(root, a=scenario("a", "/a"))
    observe(root, lambda _: (200, []), "--spec", file)
    text = file.read_text()
    assert all(one in text for one in ("# Mine", "# First", "observed"))
    assert not (root / "docs/unwind/spec.json").exists()
