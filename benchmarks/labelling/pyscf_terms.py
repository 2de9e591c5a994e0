"""The five gradients by unmodified PySCF: exact integrals, frozen cores, one stability analysis.

speed.py runs this as `pyscf_terms.py JOB.json RESULT.json`. Singlets take the restricted code,
and each basis's Hartree-Fock and CCSD solutions are shared by its terms.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyscf
from pyscf import cc, gto, mp, scf
from pyscf.cc import ccsd_t_lambda, uccsd_t_lambda
from pyscf.grad import ccsd_t, uccsd_t


def gradients(job: dict, size: str) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each method's name, energy and gradient in one basis, in atomic units."""
    restricted, cores = job["multiplicity"] == 1, sum(s != "H" for s in job["symbols"])
    atoms = list(zip(job["symbols"], job["positions"], strict=True))
    spin = job["multiplicity"] - 1
    mole = gto.M(atom=atoms, basis=f"cc-pv{size}", spin=spin, verbose=0, max_memory=6000)
    reference = scf.HF(mole).run()
    reference.stability(internal=not restricted, external=restricted)
    if size != "dz":
        second_order = mp.MP2(reference, frozen=cores).run()
        yield "mp2", second_order.e_tot, second_order.nuc_grad_method().kernel()
    if size != "qz":
        cluster = cc.CCSD(reference, frozen=cores).run()
        yield "ccsd", cluster.e_tot, cluster.nuc_grad_method().kernel()
    if size == "dz":
        multipliers, module = (ccsd_t_lambda, ccsd_t) if restricted else (uccsd_t_lambda, uccsd_t)
        integrals, amplitudes = cluster.ao2mo(), (cluster.t1, cluster.t2)
        _, *bra = multipliers.kernel(cluster, integrals, *amplitudes, verbose=0)
        gradient = module.Gradients(cluster).kernel(*amplitudes, *bra, eris=integrals)
        yield "ccsd_t", cluster.e_tot + cluster.ccsd_t(eris=integrals), gradient


if __name__ == "__main__":
    job, terms = json.loads(Path(sys.argv[1]).read_text()), {}
    start = time.process_time()
    for size in ("dz", "tz", "qz"):
        for method, energy, gradient in gradients(job, size):
            seconds, start = time.process_time() - start, time.process_time()
            term = {"energy": energy, "gradient": gradient.tolist(), "seconds": seconds}
            terms[f"{method}_{size}"] = term
    Path(sys.argv[2]).write_text(json.dumps({"version": pyscf.__version__, "terms": terms}))
