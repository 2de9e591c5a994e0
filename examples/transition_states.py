"""Find and verify two transition states from their ends alone, on the shipped ensemble.

python examples/transition_states.py
"""

import sys
import time
from pathlib import Path

import pyccreact
from pyccreact.structures.bonds import bond_labels

REACTIONS = {
    "HCN -> HNC": ("hcn.xyz", "hnc.xyz"),
    "Claisen rearrangement: allyl vinyl ether -> pent-4-enal": (
        "allyl_vinyl_ether.xyz",
        "pentenal.xyz",
    ),
}


def report(title: str, files: tuple[str, str], model: pyccreact.Potential) -> bool:
    """Search one reaction, print what was found, and say whether it was verified."""
    reactant, product = (pyccreact.read(Path(__file__).with_name(name))[0] for name in files)
    start = time.perf_counter()
    ts = pyccreact.find_ts(reactant, product, model=model)
    seconds = time.perf_counter() - start

    print(f"\n{title}")
    if not (ts.converged and ts.connects):
        print(f"  FAILED: {ts.message}")
        return False
    lines = {
        "barrier": f"{ts.barrier:5.2f} +/- {ts.barrier_uncertainty:.2f} eV",
        "reverse barrier": f"{ts.reverse_barrier:5.2f} +/- {ts.reverse_barrier_uncertainty:.2f} eV",
        "reaction energy": f"{ts.reaction_energy:5.2f} +/- {ts.reaction_energy_uncertainty:.2f} eV",
        "bonds made": bond_labels(ts.atoms.numbers, ts.bonds_made),
        "bonds broken": bond_labels(ts.atoms.numbers, ts.bonds_broken),
        "saddle": f"one imaginary mode, {ts.imaginary_frequency:.0f}i cm^-1",
        "IRC": "connects the reactant and the product",
        "time": f"{seconds:.2f} s",
    }
    for label, text in lines.items():
        print(f"  {label:<17}{text}")
    return True


def main() -> int:
    model = pyccreact.load()
    print(f"Ensemble of {model.n_members} networks; +/- is one calibrated standard deviation.")
    verified = [report(title, files, model) for title, files in REACTIONS.items()]
    return 0 if all(verified) else 1


if __name__ == "__main__":
    sys.exit(main())
