import gc
import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from unwind_analysis.evaluate.machine import Machine

Machine.strict = True

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The collector would walk all the modules and cases again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """Each run of scenarios leaves its verdicts there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    """Keep the test out of the user's own settings and cache."""
    for name in ("config", "cache", "state"):
        monkeypatch.setenv(f"XDG_{name.upper()}_HOME", str(tmp_path / "home" / name))


@pytest.fixture
def postgres_url():
    """The address of a new, empty database."""
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL: use .ci/with-postgres")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"
