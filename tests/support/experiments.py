import pytest


@pytest.fixture
def experiment(settings, tmp_path):
    """Switches scoring on, and returns the folder in which to build an experiment named "retries"."""
    settings.EXPERIMENTS = tmp_path / "experiments"
    return settings.EXPERIMENTS / "retries"
