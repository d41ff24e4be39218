import os

import pytest
from baitprey import METHODS, _core
from hypothesis import HealthCheck, settings
from support import run

# The cases' scripts are inputs, and one of them presses Ctrl-C.
collect_ignore = ["cli/lab-cases"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile("emulated", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")


@pytest.fixture(params=_core.vector_levels())
def vector_level(request):
    """Runs a test on every vector width that this processor has."""
    _core.use_vector_level(request.param)
    yield request.param
    _core.use_vector_level(_core.vector_levels()[0])


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that `baitprey demo` writes. Tests share it, so copy it before changing it."""
    folder = tmp_path_factory.mktemp("shared") / "demo"
    done = run("baitprey", "demo", folder)
    assert done.returncode == 0, done.stderr
    assert (folder / "report.html").stat().st_size > 10_000
    return folder


@pytest.fixture(autouse=True)
def _only_our_methods():
    """A method that one test declares is not there for the next."""
    yield
    for name in METHODS.declared.keys() - METHODS.homes.keys():
        del METHODS.declared[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failing_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failing_if_skipped((yield))


def _failing_if_skipped(report):
    """Where everything that tests need is at hand, a skip is a test that was lost."""
    if report.skipped and os.environ.get("BAITPREY_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"BAITPREY_NO_SKIPS is set, but this was skipped: {report.longrepr}"
    return report
