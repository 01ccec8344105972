"""The call graph: its fixtures, and the questions that it answers."""

import pytest

from tests.graph_text import spell_graph
from tests.support import catalog_of, load_cases, write_files

CASES = load_cases("graph")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_each_definition_has_exactly_the_expected_edges(case, root):
    assert list(spell_graph(catalog_of(write_files(root, case.files)).graph)) == case.expected
