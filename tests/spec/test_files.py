import os

import pytest

from runthrough.errors import InputError
from runthrough.spec.files import write_text


def test_a_pipe_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe"):
        write_text(pipe, "text")
    assert pipe.is_fifo()
