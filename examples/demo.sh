#!/usr/bin/env bash
# Install pyccreact into .venv-demo, without torch, and find two transition states with it.
set -euo pipefail
cd "$(dirname "$0")/.."
if [ ! -x .venv-demo/bin/pyccreact ]; then
  echo "Building the engine into .venv-demo; delete that folder to build it again."
  "${PYTHON:-python3}" -m venv .venv-demo
  .venv-demo/bin/python -m pip install --quiet --config-settings cmake.define.PYCCREACT_CUDA=OFF .
fi
.venv-demo/bin/python examples/transition_states.py
