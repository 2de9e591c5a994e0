"""The data behind a report's animations, as JSON's types."""

from typing import Any

import numpy as np
from ase import Atoms
from ase.data import covalent_radii

from pyccreact.arrays import Floats, Ints
from pyccreact.pictures.profile import Curve, Drawable, Profile
from pyccreact.search.results import TransitionState
from pyccreact.structures.alignment import aligned, best_rotation
from pyccreact.structures.bonds import bond_graph, bond_list

_LARGEST_SWING = 0.3  # Å, of any atom in an animated mode


def scene_of(result: Drawable, profile: Profile) -> dict[str, Any]:
    """The curves with their structures, and each saddle's mode, all seen from one side."""
    first = profile.curves[0]
    numbers = first.images[0].numbers
    facing = _flattened(first.images[int(first.energies.argmax())].positions)
    curves, previous = [], facing
    for curve in profile.curves:
        geometries = []
        for image in curve.images:
            geometries.append(previous := aligned(image.positions, previous))
        curves.append(_curve(curve, numbers, geometries))
    saddles = (result.steps or [result]) if isinstance(result, TransitionState) else []
    return {
        "symbols": first.images[0].get_chemical_symbols(),
        "radii": covalent_radii[numbers].tolist(),
        "curves": curves,
        "modes": [_mode(saddle, facing) for saddle in saddles if saddle.mode is not None],
        "levels": profile.levels,
        "xLabel": profile.x_label,
        "yLabel": profile.y_label,
        "decimals": profile.decimals,
    }


def _flattened(positions: Floats) -> Floats:
    """Centred and turned, never mirrored, so that the widest extent is along x, then y."""
    centred = positions - positions.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return np.asarray(centred @ axes * np.sign(np.linalg.det(axes)))


def _curve(curve: Curve, numbers: Ints, geometries: list[Floats]) -> dict[str, Any]:
    return {
        "saddle": curve.saddle_index,
        "frames": [
            {
                "x": _rounded(curve.x[index]),
                "energy": _rounded(curve.energies[index]),
                "uncertainty": _rounded(curve.uncertainties[index]),
                "trusted": bool(curve.trusted[index]),
                "positions": _rounded(positions),
                "bonds": bond_list(bond_graph(numbers, positions)),
            }
            for index, positions in enumerate(geometries)
        ],
    }


def _mode(saddle: TransitionState, facing: Floats) -> dict[str, Any]:
    assert saddle.mode is not None
    atoms: Atoms = saddle.atoms
    turn = best_rotation(atoms.positions, facing)
    swing = saddle.mode * _LARGEST_SWING / np.linalg.norm(saddle.mode, axis=1).max()
    changing = [*saddle.bonds_made, *saddle.bonds_broken]
    bonds = bond_list(bond_graph(atoms.numbers, atoms.positions))
    return {
        "frequency": round(saddle.imaginary_frequency),
        "positions": _rounded((atoms.positions - atoms.positions.mean(axis=0)) @ turn),
        "swing": _rounded(swing @ turn),
        "bonds": [bond for bond in bonds if bond not in changing],
        "changing": changing,
    }


def _rounded(values: Any) -> Any:
    return np.round(values, 5).tolist()
