import pytest

from runthrough.rehearse.wrap import open_turns
from support.rehearsing import Shop


@pytest.fixture
def shop(tmp_path):
    open_turns.clear()  # agents that earlier tests left hanging
    return Shop(tmp_path)
