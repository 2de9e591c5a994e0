#!/usr/bin/env bash
# On a machine with a GPU: build, run the tests and compute-sanitizer, and benchmark.
# It uses no network, so the packages of the "dev" extra and scikit-build-core must be installed.
# Its arguments go to benchmarks/gpu.py. Logs go to build/gpu. It fails if any part fails.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/gpu
rm -rf "$work" && mkdir -p "$work"
export PYTHONPATH=$work/site${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1

CUDAARCHS=${CUDAARCHS:-native} python3 -m pip install --quiet --no-index --no-deps \
  --no-build-isolation --config-settings cmake.define.PYCCREACT_CUDA=ON --target "$work/site" .
python3 -c "from pyccreact import _cuda; _cuda.require_device(0)"  # or the tests would only skip
echo "built after $SECONDS s"

# The checks are not timed, so they share the card.
declare -A checks
check() {
  OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=1 timeout "${CHECK_SECONDS:-300}" "${@:2}" \
    >"$work/$1.log" 2>&1 &
  checks[$1]=$!
}
check tests python3 -m pytest -q tests/cuda -k "hardware or installed"
for tool in memcheck racecheck initcheck synccheck; do
  check $tool compute-sanitizer --tool $tool --error-exitcode 1 python3 -m tests.cuda.exercise
done
check peers python3 benchmarks/gpu.py --compile-only "$@"

status=0
for name in tests memcheck initcheck synccheck peers racecheck; do
  wait "${checks[$name]}" && verdict=passed lines=2 || verdict=FAILED lines=25 status=1
  echo "$name $verdict after $SECONDS s"
  tail -n "$lines" "$work/$name.log"
done

python3 benchmarks/gpu.py "$@" 2>&1 | tee "$work/benchmark.log"
echo "finished after $SECONDS s"
exit $status
