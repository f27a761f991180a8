import pytest
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("checks", "contract", "processes")

# The first example may have to compile the kernels, so there are no time limits.
settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=1000)
# Shrinking a failure to compile would compile again for every attempt.
settings.register_profile(
    "rerun", settings.get_profile("quick"), max_examples=25, phases=[Phase.explicit, Phase.generate]
)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name != "test_widths.py")
