import pytest

from unit.sim.schedules import Breach


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """A broken promise comes with every write and log line that led to it."""
    report = yield
    if call.excinfo and isinstance(call.excinfo.value, Breach):
        report.sections.append(("the story", "\n".join(call.excinfo.value.story())))
    return report
