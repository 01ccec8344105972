"""Services that are generated from contracts pass their suites, which catch what is then made wrong."""

import pytest

from tests.rebuilt_shop import fill_hole
from tests.suites.contract_support import EXAMPLES, FASTAPI, HONO, MARKET, generate, run_tests
from tests.suites.handler_faults import faults_in, uncaught

DISCOUNT = """
    const price = offer.price - 5;
    await offerRepository.update({ id: offer.id }, { price });
    return c.json({ saved: 5 }, 200);
"""
# For a handler of the shortener: the text that is changed, and what the failure then says.
CAUGHT = {
    "POST /links": ("'3' to '4'", "shorten refuses a call that meets all that it requires"),
    "PATCH /links/{code}": ("'422' to", "should refuse with 422, since `url is None or isWebAddress(url)`"),
    "POST /links/{code}/raise-limit": ("'1000' to", "since `0 < extra <= 1000` does not hold"),
    "POST /links/{code}/visit": ("' + ' to", "visit breaks `visits == old(visits) + 1`"),
    "DELETE /links/{code}": ("'delete(' to", "deleteLink should leave no Link"),
}

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.mark.parametrize("kit", [FASTAPI, HONO])
@pytest.mark.parametrize(("name", "count"), [("shortener", 14), ("todo", 25)])
def test_an_example_passes_all_its_suites_and_then_fails_with_faults(tmp_path, name, count, kit):
    generate(EXAMPLES / f"{name}.yaml", kit, target := tmp_path / name)
    outcomes, report = run_tests(kit, target, "tests/suites")
    assert {test: one for test, one in outcomes.items() if one != "passed" and "NOTSET" not in test} == {}
    assert [one["outcome"] for one in report.values()] == ["passed"] * count

    if name == "shortener":
        every = [one for own in faults_in(target) for one in own]
        faults = [
            next(one for one in every if one.hole == f"endpoint::{route}" and change in one.told)
            for route, (change, _) in CAUGHT.items()
        ]
        _, failed = uncaught(kit, target, faults)
        for route, (_, words) in CAUGHT.items():
            assert words in failed[f"endpoint::{route}"]


def test_a_body_that_is_not_determined_is_pending_and_then_judged(tmp_path):
    holes = generate(MARKET, HONO, target := tmp_path / "market")
    _, report = run_tests(HONO, target, "tests/suites/contracts", "-t", "keeps its contract discount")
    assert [one["message"] for one in report.values()] == ["pending: a hole is open (501)"]

    (hole,) = (one for one in holes if one["id"].endswith("/discount"))
    fill_hole(target / hole["file"], hole["id"], DISCOUNT)
    _, report = run_tests(HONO, target, "tests/suites/contracts")
    assert [one["outcome"] for one in report.values()] == ["passed"] * 11, report
