"""Standard entropies at 298.15 K and 1 bar against the NIST-JANAF tables, as a Markdown table.

Run `python benchmarks/entropies.py [MODEL]`.
"""

import sys

import pyccreact
from pyccreact.units import KJ_PER_MOL

TABULATED = {  # J/(mol K)
    "H2O": ("O", 188.83),
    "N2": ("N#N", 191.61),
    "H2CO": ("C=O", 218.95),
    "CH3": ("[CH3]", 194.17),
}


def main() -> None:
    model = pyccreact.load(*sys.argv[1:2])
    print("| Molecule | Computed | Tabulated | Difference | σ | Lowest and highest mode (cm⁻¹) |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, (smiles, tabulated) in TABULATED.items():
        state = pyccreact.thermochemistry(pyccreact.from_smiles(smiles), model=model)
        entropy = 1000 * KJ_PER_MOL * state.entropy
        print(
            f"| {name} | {entropy:.2f} | {tabulated:.2f} | {entropy - tabulated:+.2f} | "
            f"{state.symmetry_number} | {state.frequencies.min():.0f}, "
            f"{state.frequencies.max():.0f} |"
        )


if __name__ == "__main__":
    main()
