"""The example Specs prove, and each of these faults in them is refuted."""

import pytest

from tests.contracts.specs import outcomes, unproved
from tests.support import ROOT

SHORTENER, TODO = ((ROOT / f"examples/contracts/{one}.yaml").read_text() for one in ("shortener", "todo"))

# The Spec, a text and what takes its place, and the words of a refutation.
FAULTS = {
    "a link is visited once too often": (
        SHORTENER,
        "visits >= visitLimit",
        "visits > visitLimit",
        "`visit` can break the invariant `visitLimit is None or visits <= visitLimit`",
    ),
    "an update takes any address": (
        SHORTENER,
        "url is None or isWebAddress(url)",
        "url is None or len(url) > 0",
        "`updateLink` can break the invariant `isWebAddress(url)`",
    ),
    "a limit may be negative": (
        SHORTENER,
        "      - visitLimit is None or visitLimit > 0\n",
        "",
        "`shorten` can break the invariant `visitLimit is None or visits <= visitLimit`",
    ),
    "a limit that is not there is raised": (
        SHORTENER,
        "      - visitLimit is not None\n",
        "",
        "`visitLimit == old(visitLimit) + extra` uses None in this call",
    ),
    "a new limit wipes the visits": (
        SHORTENER,
        "old(visitLimit) + extra",
        "old(visitLimit) + extra and visits == 0",
        "`visits >= old(visits)` does not hold after 3 steps",
    ),
    "no code is long enough": (
        SHORTENER,
        "requires:\n      - len(code) >= 3",
        "requires:\n      - len(code) >= 30",
        "`shorten` can never run: `len(code) <= 16` and `len(code) >= 30` cannot hold together",
    ),
    "a reopened to-do keeps its date": (
        TODO,
        "ensures:\n      - completedAt is None\n",
        "ensures: []\n",
        "`reopen` can break the invariant `isFinished == (completedAt is not None)`",
    ),
    "two to-dos are started at once": (
        TODO,
        'rule: not any(t.project == project and t.status == "doing" for t in Todo)',
        "rule: priority > 0",
        "`start` can break the invariant `implies(status ==",
    ),
    "an archived to-do can be renamed": (
        TODO,
        '      - status != "archived"\n',
        "",
        "title == old(title))` does not hold after 6 steps",
    ),
    "nothing leads to the archive": (
        TODO,
        "sources: [done], target: archived",
        "sources: [archived], target: archived",
        "no sequence of operations brings any Todo to the state `archived`",
    ),
    "an open to-do is archived with no date": (
        TODO,
        "          - {action: reopen,",
        "          - {action: shelve, sources: [open], target: archived}\n          - {action: reopen,",
        "`shelve` can break the invariant `isFinished == (completedAt is not None)`",
    ),
    "a to-do of the lowest priority can be neither started nor updated": (
        TODO.replace('- status != "archived"', '- status != "archived" and self.priority < 5'),
        "rule: not any(t.project == project",
        "rule: priority < 5 and not any(t.project == project",
        '`status == "done"` can never come true for Todo',
    ),
}


@pytest.mark.parametrize("spec", [SHORTENER, TODO], ids=["shortener", "todo"])
def test_the_example_is_proved(spec):
    found = outcomes(spec)
    assert len(found) > 40 and {one.verdict for one in found} == {"proved"}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fault_is_refuted(fault):
    spec, old, new, words = FAULTS[fault]
    assert spec.count(old) == 1
    details = [one.detail for one in unproved(spec.replace(old, new)) if one.verdict == "refuted"]
    assert [one for one in details if words in one], details
