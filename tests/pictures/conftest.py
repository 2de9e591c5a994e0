import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pyccreact import find_ts
from tests.search.molecules import hcn, hnc, xtb


@pytest.fixture(scope="session")
def ts():
    """HCN → HNC, with a known spread."""
    found = find_ts(hcn(), hnc(), model=xtb())
    spreads = np.linspace(0, 0.2, len(found.path.images))
    return replace(found, path=replace(found.path, energies_uncertainty=spreads))


@pytest.fixture(scope="session")
def two_steps(ts):
    return replace(ts, steps=(ts, ts), connects=False)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    from selenium import webdriver

    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1100,1100"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session
