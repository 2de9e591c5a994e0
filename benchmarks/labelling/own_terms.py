"""The five gradients by `dataset_builder.label`, run as `own_terms.py JOB.json RESULT.json`."""

import json
import resource
import sys
import time
from pathlib import Path

from ase import Atoms
from ase.units import Bohr, Hartree

from dataset_builder import label

if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    start = time.process_time()
    result = label(Atoms(job["symbols"], positions=job["positions"]))
    seconds = time.process_time() - start
    terms = {
        name: {"energy": t.energy / Hartree, "gradient": (-t.forces * Bohr / Hartree).tolist()}
        for name, t in result.terms.items()
    }
    record = {
        "version": result.versions["pyccreact"],
        "seconds": seconds,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "stages": result.timings,
        "iterations": result.iterations,
        "terms": terms,
    }
    Path(sys.argv[2]).write_text(json.dumps(record))
