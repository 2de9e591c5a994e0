"""The five gradients by Psi4: density-fitted, frozen-core, restricted for singlets, one thread.

speed.py runs this with the Python of a Psi4 environment, as `psi4_terms.py JOB.json RESULT.json`.
"""

import json
import sys
import time
from pathlib import Path

import psi4

TERMS = {
    "ccsd_dz": ("ccsd", "dz"),
    "ccsd_t_dz": ("ccsd(t)", "dz"),
    "mp2_tz": ("mp2", "tz"),
    "ccsd_tz": ("ccsd", "tz"),
    "mp2_qz": ("mp2", "qz"),
}


def term(job: dict, method: str, size: str) -> dict:
    """Energy in hartree, gradient in hartree/bohr, and CPU seconds."""
    atoms = zip(job["symbols"], job["positions"], strict=True)
    lines = [f"{symbol} {x} {y} {z}" for symbol, (x, y, z) in atoms]
    frame = ["symmetry c1", "no_reorient", "no_com"]
    molecule = psi4.geometry("\n".join([f"0 {job['multiplicity']}", *lines, *frame]))
    restricted = job["multiplicity"] == 1
    psi4.core.clean_options()
    psi4.set_options(
        {
            "basis": f"cc-pv{size}",
            "reference": "rhf" if restricted else "uhf",
            "freeze_core": True,
            "scf_type": "df",
            "mp2_type": "df",
            "cc_type": "df",
        }
    )
    if method != "mp2" or not restricted:  # restricted MP2 has a faster module of its own
        psi4.set_options({"qc_module": "occ"})
    start = time.process_time()
    gradient, wavefunction = psi4.gradient(method, molecule=molecule, dertype=1, return_wfn=True)
    seconds = time.process_time() - start
    psi4.core.clean()
    return {"energy": wavefunction.energy(), "gradient": gradient.np.tolist(), "seconds": seconds}


if __name__ == "__main__":
    psi4.set_num_threads(1)
    psi4.set_memory("6 GB")
    psi4.core.set_output_file("psi4.out")
    job = json.loads(Path(sys.argv[1]).read_text())
    terms = {name: term(job, *recipe) for name, recipe in TERMS.items()}
    Path(sys.argv[2]).write_text(json.dumps({"version": psi4.__version__, "terms": terms}))
