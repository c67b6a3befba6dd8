import pytest

from unit.runtime.toy import Farm


@pytest.fixture
def farm():
    return Farm()
