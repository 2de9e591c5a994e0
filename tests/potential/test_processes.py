"""Threads, forks, pickles and signals."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from pyccreact import _cpu
from pyccreact.potential import Potential
from pyccreact.potential.weights import write_weights
from tests.potential.samples import acetamide, cloud, ensemble, packed

WAYS_TO_SHARE_WORK = {
    "members": [9],
    "chunks": [20, 7, 30] * 14,
    "atoms": [300],
    "chunks, then atoms": [25] * 7 + [260] + [25] * 7,
}


@pytest.mark.parametrize("way", WAYS_TO_SHARE_WORK)
def test_predictions_do_not_depend_on_the_threads(way):
    batch = packed(*(cloud(size, seed) for seed, size in enumerate(WAYS_TO_SHARE_WORK[way])))
    one, *more = (Potential(ensemble(), threads=n).evaluate_packed(*batch) for n in (1, 1, 2, 5))
    for result in more:
        assert_equal(vars(result), vars(one))


def test_derivatives_do_not_depend_on_the_threads():
    hessians = [Potential(ensemble(), threads=n).hessian(acetamide()) for n in (1, 3)]
    assert_array_equal(*hessians)
    weights, batch = ensemble(n_members=1), packed(*(cloud(15, seed) for seed in range(14)))
    arguments = weights.config, weights.tensors, weights.atomic_energies
    engines = [_cpu.Engine(*arguments, threads=n) for n in (1, 3)]
    assert_equal(*(engine.weight_gradient(*batch, np.ones(14), batch[1]) for engine in engines))


def test_python_threads_can_share_a_model():
    model = Potential(ensemble(), threads=2)
    molecules = [cloud(2 + seed % 30, seed) for seed in range(100)]
    with ThreadPoolExecutor(4) as pool:
        found = [p.forces for p in pool.map(model.predict, molecules)]
    assert_equal(found, [p.forces for p in model.predict(molecules)])


def test_a_pickled_calculator_gives_the_same_numbers():
    calculator = Potential(ensemble(), dtype="float64", threads=2).calculator()
    copy = pickle.loads(pickle.dumps(calculator))
    assert (copy.model.dtype, copy.model.threads) == ("float64", 2)
    assert_array_equal(copy.get_forces(acetamide()), calculator.get_forces(acetamide()))


@pytest.fixture
def run_script(tmp_path):
    """Runs code in a fresh interpreter that has `model` and `water`, and returns its output."""
    write_weights(ensemble(), tmp_path)
    start = f"""
        import os, signal, sys, ase, numpy as np
        environment = dict(os.environ)
        import pyccreact
        model = pyccreact.load({str(tmp_path)!r}, threads=2)
        water = ase.Atoms("OH2", [(0, 0, 0), (1, 0, 0), (0, 1, 0)])
        """

    def run(code):
        command = [sys.executable, "-c", dedent(start) + dedent(code)]
        return subprocess.check_output(command, text=True, timeout=60).split()

    return run


def test_predict_fork_predict(run_script):
    code = """
        print(model.predict(water).energy, flush=True)
        if child := os.fork():
            os.waitpid(child, 0)
        print(model.predict(water).energy)
        """
    before, child, parent = run_script(code)
    assert before == child == parent


def test_use_imports_no_torch_and_changes_no_global_state(run_script):
    code = """
        np.random.seed(0)
        model.hessian(water), model.calculator().get_forces(water)
        print("torch" not in sys.modules, environment == dict(os.environ))
        print(np.random.rand() == np.random.RandomState(0).rand(), sys.float_info.min / 2 > 0)
        """
    assert run_script(code) == ["True"] * 4


def test_ctrl_c_stops_a_long_call(run_script):
    code = """
        grid = 1.5 * np.indices((10, 10, 10)).reshape(3, -1).T
        model = pyccreact.Potential(model.weights, dtype="float64", threads=2)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            model.evaluate_hessian(np.full(1000, 6), grid)  # takes minutes
        except KeyboardInterrupt:
            print(np.isfinite(model.predict(water).energy))
        """
    assert run_script(code) == ["True"]
