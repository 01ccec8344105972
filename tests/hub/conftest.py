import itertools

import pytest

from tests.hub.server import running_server

_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("hub") / "data") as running:
        yield running


@pytest.fixture
def team(server):
    """Two members of a project that is this test's own."""
    return server.team(f"project-{next(_numbers)}", "dana", "sam")


@pytest.fixture
def dana(team):
    return team["dana"]


@pytest.fixture
def sam(team):
    return team["sam"]
