import pytest
from hypothesis import settings

from camus.plugin.registry import registry
from camus.testing import simulate

settings.register_profile("camus", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("camus")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped, but everything should be installed: {report.longrepr}"
    return report


@pytest.fixture
def query():
    return simulate(seed=10)


@pytest.fixture
def reference():
    return simulate(seed=11)


@pytest.fixture
def faulty_plugin():
    import faulty

    registry().register(faulty, "faulty")
    yield
    registry.cache_clear()
