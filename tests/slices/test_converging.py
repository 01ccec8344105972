"""Fragments merge by id, and nobody wins a conflict."""

import pytest

from tests.slices.support import (
    LIST_ORDERS,
    LIST_USERS,
    ORDERS,
    PAY_BACK,
    USERS,
    cut,
    edit,
    node,
    shop,
    sliced,
    spec_of,
)
from unwind_analysis.slices.converging import converge


@pytest.fixture
def data():
    return shop()


@pytest.fixture
def files(data):
    files = sliced(data)
    cut(data, files, "orders", "users")
    return files


def say(files, name, identity, **notes):
    edit(files, f"{name}/spec.fragment", lambda one: node(one, identity).update(notes))


def conflicts(data, files):
    found = converge(spec_of(data), files).conflicts
    return [(one.id, one.subject, [(side.slice, side.value) for side in one.sides]) for one in found]


def test_ids_without_a_fragment_are_uncovered_unless_dropped(data, files):
    assert converge(spec_of(data), files).percent == 100
    del files["slices/users/spec.fragment.json"]
    node(data, LIST_USERS)["priority"] = "DONT"
    result = converge(spec_of(data), files)
    assert (result.uncovered, result.converged, result.total, result.percent) == ([USERS], 4, 5, 80)


def test_the_notes_of_all_fragments_and_of_the_spec_merge(data, files):
    say(files, "orders", LIST_ORDERS, priority="SHOULD", confirmations=[{"subject": "auth", "digest": "1"}])
    say(files, "orders", PAY_BACK, rationale="The law.")
    edit(files, "users/spec.fragment", lambda one: node(one, USERS)["fields"][0].update(priority="DON'T"))
    edit(files, "users/spec.fragment", lambda one: one["operations"].append({"name": "purge"}))
    node(data, LIST_ORDERS).update(rationale="Rare.", confirmations=[{"subject": "body", "digest": "2"}])
    result = converge(spec_of(data), files)
    merged = result.spec.to_data()
    listed = node(merged, LIST_ORDERS)
    assert (result.percent, listed["priority"], listed["rationale"]) == (100, "SHOULD", "Rare.")
    assert [one["subject"] for one in listed["confirmations"]] == ["body", "auth"]
    assert node(merged, USERS)["fields"][0]["priority"] == "DONT"
    assert [one.get("rationale") or one["name"] for one in merged["operations"]] == ["The law.", "purge"]


def test_a_conflict_has_both_sides_and_no_winner_until_they_agree(data, files):
    say(files, "orders", LIST_ORDERS, priority="SHOULD")
    node(data, LIST_ORDERS)["priority"] = "DONT"
    expected = [(LIST_ORDERS, "priority", [(None, "DONT"), ("orders", "SHOULD")])]
    assert conflicts(data, files) == expected
    assert LIST_ORDERS not in [one.id for one in converge(spec_of(data), files).spec.endpoints]
    cut(data, files, "orders")
    assert conflicts(data, files) == expected
    say(files, "orders", LIST_ORDERS, priority="DONT")
    assert conflicts(data, files) == []


def test_an_inherited_note_is_no_opinion_but_its_removal_is(data, files):
    node(data, LIST_ORDERS)["priority"] = "SHOULD"
    cut(data, files, "orders")
    node(data, LIST_ORDERS)["priority"] = "DONT"
    assert conflicts(data, files) == []
    cut(data, files, "orders")
    say(files, "orders", LIST_ORDERS, priority="MUST")
    assert converge(spec_of(data), files).spec.endpoints[1].priority == "MUST"


def test_two_fragments_overlap_and_disagree(data, files):
    say(files, "users", USERS, rationale="Keep.")
    edit(
        files,
        "orders/spec.fragment",
        lambda one: one["entities"].append(node(data, USERS) | {"rationale": "Go."}),
    )
    (overlap,) = converge(spec_of(data), files).overlaps
    assert (overlap.id, overlap.slices) == (USERS, ["orders", "users"])
    assert conflicts(data, files) == [(USERS, "rationale", [("orders", "Go."), ("users", "Keep.")])]


def test_a_shared_schema_in_conflict_holds_back_the_endpoints_that_use_it(data, files):
    for name in ("orders", "users"):
        edit(files, f"{name}/spec.fragment", lambda one, name=name: one["schemas"]["Page"].update(title=name))
    assert conflicts(data, files) == [("#/schemas/Page", "title", [("orders", "orders"), ("users", "users")])]
    assert converge(spec_of(data), files).converged == 4


def test_a_fragment_older_than_the_spec_differs_in_facts_and_not_in_lines(data, files):
    say(files, "orders", ORDERS, rationale="Money.")
    node(data, USERS)["provenance"][0]["line"] = 50
    node(data, ORDERS)["fields"][0]["type"] = "uuid"
    data["endpoints"].remove(node(data, LIST_USERS))
    assert conflicts(data, files) == [(ORDERS, "fields.id.type", [(None, "uuid"), ("orders", "integer")])]
    assert converge(spec_of(data), files).stale == [LIST_USERS]
    cut(data, files, "orders", "users")
    result = converge(spec_of(data), files)
    assert (result.percent, result.stale, result.spec.entities[1].rationale) == (100, [], "Money.")


def test_cutting_again_names_what_it_would_lose(data, files):
    say(files, "users", LIST_USERS, rationale="Audited.")
    say(files, "users", USERS, table="people")
    data["endpoints"].remove(node(data, LIST_USERS))
    cutting = cut(data, files, "users")
    assert (cutting.strays, cutting.edited) == ([LIST_USERS], [USERS])
