import itertools

import pytest

from tests.hub.sample import PROJECT
from tests.hub.web.browsing import Browser

_numbers = itertools.count()


@pytest.fixture
def members(server):
    return server.team(f"site-{next(_numbers)}", "backend-dev", "tech-lead")


@pytest.fixture
def dev(members):
    return members["backend-dev"]


@pytest.fixture
def home(dev):
    return f"/projects/{dev.project}"


@pytest.fixture
def pushed(dev):
    return dev.push(PROJECT, message="Share the first scan")


@pytest.fixture
def browser(server, dev):
    return Browser(server, dev.token)
