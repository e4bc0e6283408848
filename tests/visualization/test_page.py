"""The page, in headless Chromium."""

import io
import os
import shutil

import numpy as np
import pytest
from matplotlib.image import imread

from pointdet_plugin.visualization import Panel, write_page
from pointdet_plugin.visualization.panel import PALETTE

from ..scans import yard

XYZ, RGB, BOXES, _ = yard(0)
CLASSES = ["</script><img src=x onerror='document.title=1'>", "<b>R&amp;D</b> /* inserted */"]
FLAGS = [
    "--headless",
    "--use-angle=swiftshader",  # WebGL without a GPU
    "--enable-unsafe-swiftshader",
    "--window-size=1000,700",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
]


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


def wait_for(browser, summary):
    from selenium.webdriver.support.wait import WebDriverWait

    WebDriverWait(browser, 60).until(
        lambda _: browser.find_element("id", "summary").text == summary
    )


def pixels_of(browser, label):
    image = imread(io.BytesIO(browser.find_element("id", "plot").screenshot_as_png))[..., :3]
    return int((np.abs(image - PALETTE[label]).max(-1) < 0.05).sum())


def test_boxes_are_filtered_by_score_and_class_and_names_stay_text(browser, tmp_path):
    panel = Panel(
        "<i>yard</i>", CLASSES, BOXES, np.array([0, 0, 1, 1]), np.array([0.9, 0.2, 0.8, 0.5])
    )
    write_page(tmp_path / "a.html", XYZ, RGB / 255, panel, score_thr=0.3)
    browser.get((tmp_path / "a.html").as_uri())
    wait_for(browser, "4,600 points, 3 of 4 boxes")
    assert browser.title == "<i>yard</i>"
    rows = browser.find_elements("css selector", "#classes label")
    assert [row.get_property("textContent").strip()[:-1] for row in rows] == CLASSES
    assert not browser.find_elements("css selector", "aside img, aside b, aside i")
    captions = browser.find_elements("css selector", ".annotation-text")
    assert {one.get_property("textContent") for one in captions} == {
        f"{CLASSES[0]} 0.90",
        f"{CLASSES[1]} 0.80",
        f"{CLASSES[1]} 0.50",
    }
    assert len(browser.find_elements("css selector", ".modebar-btn")) == 5
    assert min(pixels_of(browser, 0), pixels_of(browser, 1)) > 300

    browser.find_element("id", "score").send_keys("\ue011")  # Home
    wait_for(browser, "4,600 points, 4 of 4 boxes")
    rows[1].click()
    wait_for(browser, "4,600 points, 2 of 4 boxes")
    assert pixels_of(browser, 1) < 20 < pixels_of(browser, 0)
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


def test_points_are_toggled_by_class(browser, tmp_path):
    panel = Panel(
        "yard", ["floor", "thing"], point_labels=(np.arange(len(XYZ)) >= 2600).astype(int)
    )
    write_page(tmp_path / "a.html", XYZ, None, panel, score_thr=0.3)
    browser.get((tmp_path / "a.html").as_uri())
    wait_for(browser, "4,600 points")
    browser.find_element("css selector", "#classes label").click()
    wait_for(browser, "2,000 points")
