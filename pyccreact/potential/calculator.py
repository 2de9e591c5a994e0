"""The ensemble as an ASE calculator."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator

from pyccreact.errors import StructureError
from pyccreact.potential.extrapolation import ExtrapolationWarning
from pyccreact.potential.results import Prediction
from pyccreact.structures import validate

if TYPE_CHECKING:
    from pyccreact.potential.model import Potential


class EnsembleCalculator(Calculator):
    """Beside the energy and forces, `results` holds the other fields of a Prediction.

    It warns the first time that it extrapolates.
    """

    implemented_properties = [  # noqa: RUF012
        "energy", "free_energy", "forces", "energy_std", "forces_std", "energy_uncertainty",
        "forces_uncertainty", "multiplicity", "extrapolating",
    ]  # fmt: skip

    def __init__(self, model: "Potential") -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.model = model
        self._warned = False

    def _get_name(self) -> str:
        return "pyccreact"

    def check_state(self, atoms: Atoms, tol: float = 0.0) -> list[str]:
        """What has changed. ASE's own check would miss a charge or spin declared in `info`."""
        if self.atoms is None or not np.array_equal(self.atoms.numbers, atoms.numbers):
            return ["numbers"]
        if not np.array_equal(self.atoms.positions, atoms.positions):
            return ["positions"]
        try:
            validate(atoms)
        except StructureError:
            return ["info"]
        return []

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = (),
        system_changes: Sequence[str] = (),
    ) -> None:
        self.results = {}
        structure: Any = self.atoms if atoms is None else atoms
        prediction: Prediction = self.model.predict(structure)
        self.atoms = structure.copy()
        if prediction.warning and not self._warned:
            warnings.warn(prediction.warning, ExtrapolationWarning, stacklevel=2)
            self._warned = True
        self.results = {
            name: getattr(prediction, name.removeprefix("free_"))
            for name in self.implemented_properties
        }
