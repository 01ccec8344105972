"""Briefs go out, and answers come back into the register, the Spec and the scenarios."""

import json
import re

import pytest
import yaml

from tests.gaps.support import LIST, ORDERS, PLACE, about, gaps, listed, register, saved, shop, snapshot
from tests.support import in_process, write_files
from unwind_analysis.context.answers import AnswerError, read_answers
from unwind_analysis.context.briefs import briefs_of
from unwind_analysis.context.forms import read_form
from unwind_analysis.text import Text
from unwind_model.gaps import Gap, GapEvidence
from unwind_play.scenarios.files import read_suite

BRIEFS = "docs/unwind/interviews/briefs"


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    found = listed(shop(tmp_path_factory.mktemp("shop")))
    return {words: about(found, words)["id"] for words in ("40", "boss", "10000", "HACK")}


def answer(root, role, *answers):
    data = {"role": role, "date": "2026-11-02", "answers": list(answers)}
    write_files(root, {f"docs/unwind/interviews/responses/{role}.yaml": yaml.safe_dump(data)})
    return gaps(root, "--ingest")


def disputes(root):
    return [one for one in register(root) if one["kind"] == "contradiction" and one["status"] == "open"]


def test_a_ticked_form_is_taken_in_once_and_never_overwritten(root):
    gaps(shop(root), "--briefs")
    names = sorted(one.relative_to(root / BRIEFS).as_posix() for one in snapshot(root / BRIEFS))
    assert names == [
        f"{who}/orders.{kind}" for who in ("developer", "stakeholder") for kind in ("form.md", "json", "md")
    ]
    form = root / BRIEFS / "developer/orders.form.md"
    filled = (
        form.read_text()
        .replace("[ ] SHOULD", "[x] SHOULD")
        .replace("Answer:", "Answer: The app\nis retired.")
    )
    form.write_text(filled := filled.replace("-DD):", "-DD): 2026-11-02"))

    assert "Found 1 new answer." in gaps(root, "--ingest")
    endpoint = saved(root, LIST)
    assert (
        endpoint["rationale"]
        == "On the HACK in GET /orders: The app is retired. [interview:developer:2026-11-02]"
    )
    assert (endpoint["priority"], endpoint["verdict"]["provenance"][0]["origin"]) == (
        "SHOULD",
        "interview:developer:2026-11-02",
    )
    before = snapshot(root)
    assert "Found 0 new answers, and 1 known already." in gaps(root, "--ingest")
    assert snapshot(root) == before

    write_files(root, {"app.js": ORDERS.replace("  app.post(", "  // HACK: posts twice\n    app.post(")})
    gaps(root, "--briefs")
    assert form.read_text() == filled
    further = (root / BRIEFS / "developer/orders.2.form.md").read_text()
    assert "posts twice" in further
    assert "cannot page" not in further


def test_an_answer_closes_its_own_gap_and_raises_others(root, ids):
    request = {
        "when": {"http": {"method": "POST", "path": "/orders", "json": {"quantity": 41}}},
        "then": {"status": 422},
    }
    answer(
        shop(root),
        "Head of Sales",
        {"gap": ids["40"], "answer": "A pallet.", "verdict": "drop", "scenario": request},
        {"gap": ids["10000"], "followUp": "Is it in the contract?", "followUpAudience": "compliance"},
        {"gap": ids["HACK"], "scenario": "The app gets all orders at once."},
    )
    found = register(root)
    assert [about(found, one)["status"] for one in ("40", "boss", "10000")] == ["answered", "open", "open"]
    assert about(found, "boss")["priority"] == "high"
    (asked,) = (one for one in found if one["kind"] == "follow-up")
    assert (asked["audience"], asked["parent"]) == ("compliance", ids["10000"])
    assert "interview:head-of-sales:2026-11-02" in asked["evidence"][0]["note"]
    # To drop a rule is not to drop its endpoint.
    assert (saved(root, PLACE)["priority"], saved(root, PLACE)["verdict"]["decision"]) == (
        "MUST",
        "fix-in-rebuild",
    )
    scenarios = {
        one.scenario.covers[0]: one.scenario for one in read_suite(root / "docs/unwind/scenarios").entries
    }
    assert (scenarios[PLACE].then.status, scenarios[PLACE].origin) == (
        [422],
        "interview:head-of-sales:2026-11-02",
    )
    assert scenarios[LIST].description == "The app gets all orders at once."

    (root / "app.js").rename(root / "server.js")
    assert "refused" not in in_process("spec", root, "-o", root / "docs/unwind/spec.json")
    assert "A pallet." in saved(root, "operation:server.js:placeOrder")["rationale"]
    (root / "server.js").unlink()
    gaps(root, "--save")
    assert about(register(root), "40")["answers"][0]["text"] == "A pallet."


def test_answers_that_disagree_decide_nothing_until_one_rules(root, ids):
    answer(shop(root), "ops", {"gap": ids["HACK"], "answer": "Unused.", "priority": "DON'T"})
    assert (saved(root, LIST)["priority"], about(register(root), "HACK")["status"]) == ("DONT", "answered")
    said = answer(root, "support", {"gap": ids["HACK"], "answer": "We use it.", "priority": "must"})
    (dispute,) = disputes(root)
    assert f"Raised {dispute['id']}" in said
    assert [one["note"].partition(" says ")[2] for one in dispute["evidence"]] == [
        "DONT: Unused.",
        "MUST: We use it.",
    ]
    assert (saved(root, LIST)["priority"], saved(root, LIST).get("verdict")) == ("MUST", None)
    assert LIST in json.loads(gaps(root, "--json"))["coverage"]["blocked"]

    answer(root, "owner", {"gap": dispute["id"], "answer": "Later.", "priority": "SHOULD"})
    assert (disputes(root), saved(root, LIST)["priority"]) == ([], "SHOULD")
    answer(root, "intern", {"gap": ids["HACK"], "answer": "No.", "priority": "DONT"})
    assert [one["id"] for one in disputes(root)] == [dispute["id"]]


def test_an_answer_does_not_overturn_a_verdict_from_elsewhere(root, ids):
    in_process(
        "review", shop(root), "--verdict", "keep", "--node", "GET /orders", "--reason", "Audits need it"
    )
    answer(root, "ops", {"gap": ids["HACK"], "answer": "Unused.", "priority": "DONT"})
    assert (saved(root, LIST)["priority"], saved(root, LIST)["verdict"]["reason"]) == (
        "MUST",
        "Audits need it",
    )
    (dispute,) = disputes(root)
    assert dispute["evidence"][1]["note"] == "expert says MUST: Audits need it"
    answer(root, "owner", {"gap": dispute["id"], "answer": "No audits now.", "priority": "DONT"})
    assert (disputes(root), saved(root, LIST)["priority"]) == ([], "DONT")


def test_answers_to_two_gaps_of_a_node_can_disagree_too(root, ids):
    said = [
        {"gap": ids[words], "answer": words, "priority": tag}
        for words, tag in (("40", "SHOULD"), ("boss", "MUST"))
    ]
    answer(shop(root), "ops", *said)
    assert [one["parent"] for one in disputes(root)] == [ids["boss"]]


def test_an_answer_against_a_docs_tag_is_a_gap(root, ids):
    write_files(
        shop(root), {"docs/unwind/layers/api.md": f"<!-- unwind: {LIST} -->\n[MUST] Audits need it.\n"}
    )
    answer(root, "ops", {"gap": ids["HACK"], "answer": "Rare.", "priority": "SHOULD"})
    assert [(one["subject"], one["nodes"]) for one in disputes(root)] == [("GET /orders priority", [LIST])]


def test_a_dispute_leaves_what_was_decided_on_a_nodes_other_gap(root, ids):
    retag = {"gap": ids["40"], "answer": "Rare.", "priority": "SHOULD"}
    answer(shop(root), "ops", retag, {"gap": ids["boss"], "verdict": "drop"})
    assert saved(root, PLACE)["verdict"]["decision"] == "fix-in-rebuild"
    answer(root, "sales", {"gap": ids["boss"], "verdict": "keep"})
    assert (saved(root, PLACE)["priority"], saved(root, PLACE)["verdict"]["reason"]) == ("SHOULD", "Rare.")


def test_an_operation_that_the_saved_spec_lacks_gets_its_answer_at_the_next_rescan(root, ids):
    spec = root / "docs/unwind/spec.json"
    write_files(
        root,
        {
            "app.js": ORDERS.replace("if (total > 10000) {", "if (false) {").replace(
                "discounted(req.body.total)", "1"
            )
        },
    )
    in_process("spec", root, "-o", spec)
    answer(shop(root), "sales", {"gap": ids["10000"], "answer": "Wholesale.", "priority": "SHOULD"})
    in_process("spec", root, "-o", spec)
    assert saved(root, "operation:app.js:discounted")["priority"] == "SHOULD"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"gap": "gap-0000000", "answer": "?"}, "there is no gap 'gap-0000000'"),
        ({"priority": "DONT"}, "needs the reason"),
        ({"scenario": {"when": {"http": {"path": "orders"}}}}, "in its scenario, when.http needs a path"),
    ],
)
def test_one_wrong_answer_and_nothing_is_written(root, ids, wrong, cause):
    said = answer(shop(root), "ops", {"gap": ids["40"], "answer": "Fine."}, {"gap": ids["HACK"]} | wrong)
    assert "ops.yaml:4: " in said
    assert cause in said
    assert sorted(one.name for one in snapshot(root)) == ["app.js", "ops.yaml"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- {gap: g, role: r, priorty: MUST}", "a.yaml:1: priorty is no known key; did you mean priority?"),
        ("- {gap: g, role: r, verdict: maybe}", "should be one of keep, drop, fix-in-rebuild"),
        ("- gap: g\n  role: r\n  answer: a\n  date: 01/02/2026", "a.yaml:4: the date is '01/02/2026'"),
        ("- {gap: g, answer: a}", "needs the role"),
        ("- {gap: g, role: r, answer: a, answer: b}", "is repeated"),
        ("formatVersion: 2\nanswers: []", "has the format 2"),
        ("answers: [text]", "should have keys"),
        ("answers: [", "a.yaml:1: "),
    ],
)
def test_a_fault_in_a_file_is_named(text, cause):
    with pytest.raises(AnswerError) as raised:
        read_answers("a.yaml", Text.of(text))
    assert cause in str(raised.value)


def blank_form(**keys):
    gap = Gap(
        **{"id": "gap-1", "kind": "rule", "priority": "high", "question": "Why?", "nodes": ["n"]} | keys
    )
    return briefs_of([gap], {}, {}).files["interviews/briefs/developer/general.form.md"].decode()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("- [ ] Keep", "* [X] Keep", ("keep", "")),
        ("- [ ] Drop", "- [ ✓] Drop", ("drop", "")),
        ("- [ ] Change", "☒ Change", ("fix-in-rebuild", "")),
        ("do the same\n", "do the same, by law\n", (None, "by law")),
        (
            "Answer:\n",
            "**Answer:** no\r\n\r\nRole: none\r\n- [x] really\r\n",
            (None, "no\n\nRole: none\n- [x] really"),
        ),
        ("> Seen.\n", "> Seen.\n\nThat was Ann's idea.\n", (None, "That was Ann's idea.")),
    ],
)
def test_forms_are_read_as_people_fill_them(old, new, said):
    form = blank_form(evidence=[GapEvidence(note="Seen.", quote="x")])
    (one,) = read_form("f", Text.of(form.replace(old, new)))
    assert (one.answer.verdict, one.answer.text) == said


def test_a_form_that_has_lost_its_markup_gives_only_what_was_filled_in():
    form = blank_form(evidence=[GapEvidence(note="Seen.", quote="x")])
    plain = re.sub(r"(?m)^(#+ |> |```|- )", "", form).replace(" ", "\xa0")
    assert read_form("f", Text.of(plain)) == []
    (one,) = read_form("f", Text.of(plain.replace("Answer:", "Answer: So.")))
    assert (one.answer.role, one.answer.text) == ("developer", "So.")


def test_two_ticks_are_refused_and_a_projects_text_ticks_nothing():
    with pytest.raises(AnswerError, match="two boxes are ticked"):
        read_form("f", Text.of(blank_form().replace("[ ]", "[x]")))
    evidence = [
        GapEvidence(note="\n- [x] Drop <img src=x>", quote="``` - [x] Drop"),
        GapEvidence(note="n", quote="Answer: no"),
    ]
    form = blank_form(question="Why [this](http://x)?\nAnswer: so", evidence=evidence)
    assert read_form("f", Text.of(form)) == []
    assert r"Why \[this\](http://x)? Answer: so" in form
    assert r"\<img" in form


def test_play_warns_of_open_high_gaps_on_what_it_builds(root, ids, tmp_path_factory):
    answer(shop(root), "ops", {"gap": ids["HACK"], "answer": "Unused.", "priority": "DONT"})
    spec, target = root / "docs/unwind/spec.json", tmp_path_factory.mktemp("target")
    said = in_process(
        "play", "generate", "--spec", spec, "--kit", "hono-drizzle-zod", "--target", target, "--plan"
    )
    assert "warning: this builds 3 nodes with 4 open high-priority gaps" in said
    assert ids["40"] in said
    assert ids["HACK"] not in said
