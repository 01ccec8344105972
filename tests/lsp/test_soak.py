"""The short form of `make soak`."""

import pytest

from benchmarks.soak.run import soaking
from tests.support import warm_unwind

pytestmark = pytest.mark.usefixtures("own_home")


def test_the_state_equals_a_fresh_scan_and_each_request_has_one_answer(tmp_path):
    with soaking([*warm_unwind(), "lsp"], tmp_path.resolve(), seed=7, is_watching=True) as soak:
        assert soak.stretch(70) == []
        assert soak.stretch(70) == []
