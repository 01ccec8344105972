"""The plan's cases just meet and just miss the clauses, in rows that keep the invariants."""

import json
from fractions import Fraction
from functools import cache

import pytest

from tests.kit_support import SPEC, design
from tests.suites.contract_support import EXAMPLES, MARKET
from unwind_analysis.contracts.evaluating import Evaluator
from unwind_play.contracts.bindings import contracts_of
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render
from unwind_play.suites.plan import contracts_text, plan_of

ERRORS = load_kit("fastapi-sqlalchemy").errors


@cache
def text_of(file):
    return contracts_text(design(file.read_text()), ERRORS)


def planned(file):
    return json.loads(text_of(file))


def operation(file, name):
    return next(one for one in planned(file)["operations"] if one["name"] == name)


def sent(file, name, key, measure=lambda one: one):
    """Return what it measures in the calls that are met, and in the others."""
    cases = [one for one in operation(file, name)["cases"] if one["inputs"][key] is not None]
    return [
        {measure(one["inputs"][key]) for one in cases if one["isMet"] == is_met} for is_met in (True, False)
    ]


def decoded(data):
    return (
        frozenset(data)
        if isinstance(data, list)
        else Fraction(data["ratio"])
        if isinstance(data, dict)
        else data
    )


def test_cases_lie_on_both_sides_of_each_bound():
    file = EXAMPLES / "shortener.yaml"
    met, missed = sent(file, "shorten", "code", len)
    assert {3, 16} <= met and {2, 17} <= missed
    met, missed = sent(file, "shorten", "url")
    assert {"http://new7", "https://new7"} <= met and {"http:/new7", "xhttp://new7x"} <= missed
    met, missed = sent(file, "raiseLimit", "extra")
    assert {1, 1000} <= met and {0, 1001} <= missed
    assert "row1" in sent(file, "shorten", "code")[1]


def test_a_count_is_reached_and_passed():
    counts = {True: set(), False: set()}
    for case in operation(MARKET, "createOffer")["cases"]:
        rows = (planned(MARKET)["usual"] | case["rows"])["Offer"]
        counts[case["isMet"]].add(sum(row["walletId"] == case["inputs"]["walletId"] for _, row in rows))
    assert max(counts[True]) == 3 and 4 in counts[False]


@pytest.mark.parametrize("file", [MARKET, EXAMPLES / "account.yaml"], ids=lambda one: one.stem)
def test_every_case_has_rows_that_keep_the_invariants_and_every_clause_is_met_and_missed(file):
    plan, contracts = planned(file), contracts_of(design(file.read_text()))
    rules = [one.of_all_rows for one in (*contracts.invariants, *contracts.constraints)]
    for one in plan["operations"]:
        assert (one["hindrance"], one["unbroken"]) == (None, []), one["name"]
        assert {case["isMet"] for case in one["cases"]} == {True, False}, one["name"]
        for case in one["cases"]:
            state = {
                name: {key: {field: decoded(cell) for field, cell in row.items()} for key, row in rows}
                for name, rows in (plan["usual"] | case["rows"]).items()
            }
            assert all(map(Evaluator(state).holds, rules)), case


def test_sequences_start_with_only_the_rows_that_no_operation_makes():
    assert all(
        one["Offer"] == [] and (planned(MARKET)["usual"] | one)["Wallet"] for one in planned(MARKET)["starts"]
    )


def test_the_other_suites_start_from_such_rows_and_leave_the_contracts_alone():
    plan = plan_of(design((EXAMPLES / "shortener.yaml").read_text()), ERRORS)
    assert [one["url"] for one in plan["tables"][0]["rows"]] == ["http://row1", "http://row2"]
    assert plan["resources"] == [] and all(one["hasContract"] for one in plan["endpoints"])


@pytest.mark.parametrize(
    ("change", "hindrance", "unbroken"),
    [
        (("amount > 0", "amount ** 2 > 0"), "`amount ** 2 > 0` is outside the language", []),
        (("amount > 0", "balance > -1"), None, ["balance > -1"]),
        (("entities:", "invariants: 1 < 0\nentities:"), "no rows that keep the invariants were found", []),
    ],
)
def test_what_cannot_be_tried_is_named(change, hindrance, unbroken):
    spec = (EXAMPLES / "account.yaml").read_text().replace(*change)
    (one,) = json.loads(contracts_text(design(spec), ERRORS))["operations"]
    assert (one["hindrance"], one["unbroken"]) == (hindrance, unbroken)


@pytest.mark.parametrize("kit", ["fastapi-sqlalchemy", "hono-drizzle-zod"])
def test_a_spec_without_contracts_gets_none_of_this(kit):
    files = render(load_kit(kit), design(SPEC))
    assert not any("suites/contracts" in path + text for path, text in files.items())


def test_a_clause_is_data_in_which_no_marker_can_be_found():
    assert "unwind-hole" not in text_of(MARKET)
    assert any("unwind-hole: {{ 1 }}" in one["text"] for one in operation(MARKET, "createOffer")["requires"])
