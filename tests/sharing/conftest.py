import itertools

import pytest

from tests.hub.server import running_server
from tests.sharing.people import Person

_numbers = itertools.count()


@pytest.fixture(autouse=True)
def no_login(own_home, monkeypatch):
    for name in ("UNWIND_TOKEN", "UNWIND_SERVER", "UNWIND_ALLOW_HTTP"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("sharing") / "data") as running:
        yield running


@pytest.fixture
def allows_quotes():
    return True


@pytest.fixture
def pair(hub, tmp_path, allows_quotes):
    """Two members of a new project, each logged in and linked in a folder of their own."""
    project, people = f"shared-{next(_numbers)}", {}
    for name, api in hub.team(project, "dana", "sam", allows_quotes=allows_quotes).items():
        person = people[name] = Person(tmp_path / name, api)
        person.does("login", hub.url, input=api.token)
        person.does("project", "link", project)
    return people


@pytest.fixture
def dana(pair):
    return pair["dana"]


@pytest.fixture
def sam(pair):
    return pair["sam"]
