import pytest
from hypothesis import HealthCheck, settings

from unwind_analysis.evaluate.machine import Machine

Machine.strict = True

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder
