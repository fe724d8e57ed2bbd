import pytest

from tests.lab.user_agent.files import starter_with


@pytest.fixture
def mine(tmp_path):
    """Write the starter file, with some lines put at the top of `learn`, and give its path."""
    return lambda *lines, **changes: starter_with(tmp_path / "mine.py", *lines, **changes)
