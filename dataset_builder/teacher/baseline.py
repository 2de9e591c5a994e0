"""The semi-empirical part of AIQM2: GFN2-xTB without its dispersion term, plus D4."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from ase.units import Bohr, Hartree
from dftd4.interface import DampingParam, DispersionModel
from tblite import library
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Structure

from pyccreact.arrays import Floats, Ints
from pyccreact.structures import multiplicity
from pyccreact.training.frames import Frames

SCF_ITERATIONS = 60
SCF_ACCURACY = 30.0  # tblite's scale; leaves about 1 meV/Å in the forces


class Baseline:
    """Holds the parameter sets, which cost far more to build than a molecule does to run."""

    def __init__(self) -> None:
        gfn2, table = library.new_param(), library.new_table()
        library.export_gfn2_param(gfn2)
        library.dump_param(gfn2, table)
        parameters = library.table_to_dict(table)
        del parameters["dispersion"]
        self._parameters = library.new_param()
        library.load_param(self._parameters, library.dict_to_table(parameters))
        self._damping = DampingParam(s6=1.0, s8=-0.07519516, a1=0.45094893, a2=6.78425255, s9=1.0)

    def label(self, frames: Frames) -> Frames:
        """Energies and forces. A molecule whose SCF fails gets NaN."""
        energies = np.full(len(frames), np.nan)
        forces = np.full(frames.positions.shape, np.nan)
        for index, (start, stop) in enumerate(pairwise(frames.offsets)):
            with suppress(TBLiteRuntimeError):
                energies[index], forces[start:stop] = self._single(*frames.molecule(index))
        return replace(frames, energies=energies, forces=forces)

    def _single(self, numbers: Ints, positions: Floats) -> tuple[float, Floats]:
        bohr = np.ascontiguousarray(positions, dtype=float) / Bohr
        context = library.new_context(logger=lambda _: None)
        library.set_calculator_verbosity(context, None, 0)
        structure = Structure(numbers, bohr, uhf=multiplicity(numbers) - 1)._mol
        calculator = library.new_xtb_calculator(context, structure, self._parameters)
        library.set_calculator_max_iter(context, calculator, SCF_ITERATIONS)
        library.set_calculator_accuracy(context, calculator, SCF_ACCURACY)
        result = library.new_result()
        library.get_singlepoint(context, structure, calculator, result)
        dispersion = DispersionModel(numbers, bohr).get_dispersion(self._damping, grad=True)
        energy = library.get_energy(result) + dispersion["energy"]
        gradient = library.get_gradient(result) + dispersion["gradient"]
        return float(energy) * Hartree, gradient * (-Hartree / Bohr)
