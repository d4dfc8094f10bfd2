import pytest


@pytest.fixture(scope="session")
def lacks_lua():
    """What we package always has Lua, and there may be no other build to ask."""
    return False
