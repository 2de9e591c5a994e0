import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from pyccreact import InputError, plot_profile, scan
from tests.search.molecules import water, xtb


def test_the_peak_is_the_barrier_and_the_band_is_the_spread(ts):
    (axes,) = plot_profile(ts, unit="kJ/mol").axes
    x, y = axes.lines[0].get_data()
    assert y.max() == pytest.approx(96.485 * ts.barrier, rel=1e-4)
    outline = axes.collections[0].get_paths()[0].vertices
    assert np.ptp(outline[outline[:, 0] == x[-1], 1]) == pytest.approx(2 * 0.2 * 96.485, rel=1e-4)
    assert "kJ/mol" in axes.get_ylabel() and not axes.get_title()


def test_files_and_a_title_that_stays_text(ts, tmp_path):
    title = r"$\frac{ & <b>costs $5</b>"
    for name in ("a.png", "a.SVG"):
        assert plot_profile(ts, tmp_path / name, title=title).get_suptitle() == title
    assert imread(tmp_path / "a.png").std() > 0.02
    assert ElementTree.parse(tmp_path / "a.SVG").getroot().tag.endswith("svg")


def test_energies_count_from_the_given_conformer(ts):
    lower = replace(ts, reactant=replace(ts.reactant, energy=ts.reactant.energy - 0.3))
    (axes,) = plot_profile(lower).axes
    assert axes.lines[0].get_ydata()[0] == pytest.approx(0.3, abs=1e-3)
    assert list(axes.lines[-1].get_ydata()) == [0, 0]


def test_steps_follow_one_another(two_steps):
    (axes,) = plot_profile(two_steps).axes
    first, second = (line.get_xdata() for line in axes.lines if len(line.get_xdata()) > 2)
    assert second[0] == first[-1] and len(axes.texts) == 2


def test_a_scan_shows_its_coordinate_and_its_doubts():
    result = scan(water(), (1, 0, 2), [90, 100, 110], model=xtb())
    doubtful = replace(result, trusted=np.array([True, True, False]), converged=False)
    (axes,) = plot_profile(doubtful).axes
    assert axes.get_xlabel() == "Angle H1-O0-H2 (degrees)" and "not succeed" in axes.get_title()
    assert list(axes.lines[1].get_xdata()) == [110]


def test_refusals_write_nothing(ts, tmp_path, monkeypatch):
    for result, name, options, cause in [
        (ts, "a.gif", {}, "must end in"),
        (ts, "absent/a.png", {}, "cannot write"),
        (ts, "a.png", {"unit": "kcal"}, "unit"),
        (ts.atoms, "a.png", {}, "expected a result"),
        (replace(ts, path=None), "a.png", {}, "no path"),
    ]:
        with pytest.raises(InputError, match=cause):
            plot_profile(result, tmp_path / name, **options)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"pyccreact\[plot\]"):
        plot_profile(ts, tmp_path / "a.png")
    assert not list(tmp_path.iterdir())
