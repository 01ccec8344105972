"""The fixtures of flows."""

import pytest

from tests.flow_text import flows_of, spell_flow
from tests.support import load_cases, write_files

CASES = load_cases("flows")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_each_route_has_exactly_the_expected_flow(case, root):
    flows = flows_of(write_files(root, case.files))
    assert [line for flow in flows for line in spell_flow(flow)] == case.expected
    assert [step for flow in flows for step in flow.walk() if step.line is None] == []
