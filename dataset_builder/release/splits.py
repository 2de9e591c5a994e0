"""Which split a structure belongs to.

The split depends on the molecular formula alone. So it never changes as the dataset grows, and a
reaction's path, a molecule's distortions and all of its isomers fall on one side, whichever seed
or sampler they came from. Changing this rule is a new major version of the dataset.
"""

from collections.abc import Sequence

import numpy as np

from pyccreact.arrays import Ints

SPLITS = ("train", "validation", "test")

# With a weight of 1 for hydrogen, only every fifth hydrogen count of a heavy-atom skeleton is held
# out. The other weights put about a tenth of both closed and open shells in each held-out split.
_WEIGHTS = {1: 1, 6: 2, 7: 8, 8: 6}
_OFFSET = 3
_HELD_OUT = {0: "test", 5: "validation"}


def split_of(numbers: Ints | Sequence[int]) -> str:
    """One of `SPLITS`, for a structure with these atomic numbers.

    Structures of up to three atoms, or with at most one heavy atom, are always for training:
    nothing else could teach a model about them.
    """
    values = np.asarray(numbers).tolist()
    if len(values) <= 3 or len(values) - values.count(1) <= 1:
        return "train"
    return _HELD_OUT.get((_OFFSET + sum(_WEIGHTS[number] for number in values)) % 10, "train")
