"""The report, opened from a file in headless Chromium."""

import re
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from pyccreact import rate, write_report
from tests.search.molecules import xtb

MARKUP = '</title></script><b id="bold">$title ${x} & "α" <!-- \\u003c'


@pytest.fixture
def show(browser, tmp_path):
    """Open a report, and afterwards check that the page logged no error and fetched nothing."""

    def open_report(result, **options):
        write_report(result, tmp_path / "report.html", **options)
        browser.get((tmp_path / "report.html").as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield open_report
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    browser.get("about:blank")


def pixels(canvas):
    return canvas.parent.execute_script("return arguments[0].toDataURL()", canvas)


def test_the_path_and_the_mode_move_until_paused(show, browser, ts):
    find = show(ts)
    assert len(find("canvas")) == 2
    for canvas in find("canvas"):
        first = pixels(canvas)
        WebDriverWait(browser, 30, 0.1).until(lambda _, c=canvas, old=first: pixels(c) != old)
    find("#play")[0].click()
    still = list(map(pixels, find("canvas")))
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert list(map(pixels, find("canvas"))) == still and find("#play")[0].text == "Play"


def test_the_controls(show, browser, ts):
    find = show(ts, unit="kcal/mol")
    find("#position")[0].send_keys(Keys.HOME, Keys.END)
    assert find("#readout")[0].text == f"{23.0605 * ts.reaction_energy:.1f} ± {23.0605 * 0.2:.1f}"
    ActionChains(browser).click(find("#chart .point")[ts.path.saddle_index]).perform()
    assert find("#readout")[0].text.startswith(f"{23.0605 * ts.barrier:.1f} ±")
    canvas = find("#path")[0]
    views = [pixels(canvas)]
    ActionChains(browser).drag_and_drop_by_offset(canvas, 60, 30).perform()
    views.append(pixels(canvas))
    canvas.send_keys(Keys.ARROW_UP)
    assert len({*views, pixels(canvas)}) == 3


def test_the_numbers(show, ts):
    result = rate(ts, 900, model=xtb())
    text = show(ts, rates=[result])("#numbers")[0].text
    assert f"Barrier {ts.barrier:.3f} ±" in text and f"{ts.imaginary_frequency:.0f}i" in text
    assert "Bonds made H0-N2" in text and f"900 {result.rate_constant:.2e}" in text


def test_each_step_has_its_curve_and_its_mode(show, two_steps):
    find = show(two_steps)
    assert (len(find("#chart .curve")), len(find("#modes canvas"))) == (2, 2)


def test_users_text_stays_text(show, browser, ts):
    find = show(replace(ts, message=MARKUP), title=MARKUP, source=MARKUP)
    assert browser.title == find("h1")[0].text == find("#source")[0].text == MARKUP
    assert find("td")[0].text == MARKUP and not find("#bold") and find("#chart .curve")


def test_a_failure_is_prominent_and_a_phone_needs_no_side_scrolling(show, browser, ts):
    find = show(replace(ts.path, converged=False))
    assert "did not succeed" in find("#warning")[0].text and len(find("canvas")) == 1
    browser.execute_script("document.documentElement.style.width = '340px'")
    assert browser.execute_script("return document.body.scrollWidth") <= 340


def test_the_file_refers_to_nothing_outside(ts, tmp_path):
    write_report(ts, tmp_path / "report.html")
    assert not re.search(r"https?:|\bsrc=|\bhref=|url\(", (tmp_path / "report.html").read_text())
