#!/usr/bin/env bash
# Install this checkout with all that its tests need into .venv, and run them. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
export PATH=$PWD/.venv/bin:$PATH OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
python -m pip install --quiet torch==2.13.0
python -m pip install --quiet ".[dev]"
python -m pytest --numprocesses 2 --dist loadfile "$@"
