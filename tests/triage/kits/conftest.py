import pytest

from tests.support.kit import Kit


@pytest.fixture
def kit(home):
    return Kit(home)
