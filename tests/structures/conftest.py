import pytest

from pyccreact.structures import read


@pytest.fixture
def read_text(tmp_path):
    """Read a text as if it were a file of that name."""

    def save_and_read(text, name="input.xyz"):
        (tmp_path / name).write_bytes(text.encode())
        return read(tmp_path / name)

    return save_and_read
