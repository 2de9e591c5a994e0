"""The dataset that ships with the package."""

from pathlib import Path


def dataset_path() -> str:
    """Its folder, as in `datasets.load_dataset(pyccreact.dataset_path(), "uccsdt")`."""
    return str(Path(__file__).parent / "assets" / "dataset")
