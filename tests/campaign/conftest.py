import pytest
from threadpoolctl import threadpool_limits

from dataset_builder.campaign.store import Store


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "campaign", create=True) as store:
        yield store


@pytest.fixture
def recipe(tmp_path):
    """Writes a recipe with this text, and gives its path."""

    def write(text):
        path = tmp_path / "recipe.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write
