"""The page in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync", "--window-size=1300,1000"]

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="chromium and chromedriver are not installed")


@pytest.fixture(scope="module")
def browser(saved_run):
    options = webdriver.ChromeOptions()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, Service(shutil.which("chromedriver"))) as driver:
        driver.get((saved_run[1] / "report.html").as_uri())
        yield driver


@pytest.fixture(autouse=True)
def no_error_and_no_request(browser):
    yield
    assert browser.get_log("browser") == []
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    ours = [one["request"]["url"] for one in sent if one["documentURL"].startswith("file:")]
    assert [url for url in ours if not url.startswith("data:") and not url.endswith("/report.html")] == []


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent.trim())"
    return browser.execute_script(script, selector)


def cells_by_trace(browser):
    script = "return document.getElementById('map-figure').data.map((trace) => [trace.name, trace.x.length])"
    return {name: n for name, n in browser.execute_script(script) if name}


def choose(browser, control, text):
    Select(browser.find_element(By.ID, control)).select_by_visible_text(text)


def test_the_verdict_comes_first_and_every_plot_is_drawn(browser, result):
    assert result.verdict["message"] in texts(browser, "section:first-of-type")[0]
    plots = browser.find_elements(By.CSS_SELECTOR, ".plot")
    drawn = [plot.get_attribute("data-plot") for plot in plots if plot.find_elements(By.CSS_SELECTOR, ".point, image")]
    assert drawn == ["scores", "intervals", "markers", "disputes", "preclusters", "composition"]


def test_the_map_switches_between_labels_candidates_and_numbers(browser, result):
    assert len(browser.find_elements(By.CSS_SELECTOR, "#map-figure .scatterlayer .point")) == len(result.labels)
    choose(browser, "map-view", "Status")
    assert cells_by_trace(browser) == result.labels["status"].value_counts().to_dict()
    choose(browser, "map-view", "<u>mine")
    assert sorted(cells_by_trace(browser).values()) == sorted(result.candidates["<u>mine"].value_counts())
    for column in ("confidence", "novelty"):
        choose(browser, "map-view", column.title())
        colours = browser.execute_script("return document.getElementById('map-figure').data[1].marker.color")
        assert colours == pytest.approx(result.labels[column].tolist(), abs=0.0051)
        assert texts(browser, "#map-figure .cbtitle") == [column.title()]


def test_a_type_s_link_singles_it_out_on_the_map(browser, result):
    choose(browser, "map-view", "Best guess")
    browser.find_element(By.ID, "types").find_element(By.LINK_TEXT, "=1+1").click()
    assert cells_by_trace(browser) == {"=1+1": (result.labels["best_guess"] == "=1+1").sum()}
    choose(browser, "map-type", "any type")


def test_the_ranking_sorts_both_ways_with_failures_last(browser, result):
    heading = browser.find_element(By.XPATH, "//table[@id='ranking']//button[.='CAMUS score']")
    scores = [f"{score:.3f}" for score in sorted(result.ranking["camus_score"].dropna())]
    assert len(set(scores)) > 1
    for expected in (scores[::-1], scores):
        heading.click()
        assert texts(browser, "#ranking td:nth-child(4)") == [*expected, "", ""]


def test_the_heatmap_switches_its_score(browser):
    Select(browser.find_element(By.CSS_SELECTOR, "[data-plot=scores] select")).select_by_visible_text("CAMUS score")
    assert texts(browser, "[data-plot=scores] .cbtitle") == ["CAMUS score"]


def test_awkward_names_stay_text_in_tables_axes_legends_and_hover(browser, awkward):
    choose(browser, "map-view", "Best guess")
    assert set(texts(browser, "#types td a")) == set(awkward)
    for place in ("#map-figure .legendtext", "#preclusters .ytick", "#markers .xtick", "#disputes .xtick"):
        assert set(awkward[1:]) < set(texts(browser, place)), place  # the first is shortened
    assert "<em>a" in texts(browser, "[data-plot=scores] .ytick")
    assert set(texts(browser, "#samples .xtick text")) == {"<s>day 1", "007"}
    assert all(gene.startswith("<i>$GENE") for gene in texts(browser, "#markers .ytick text"))
    assert browser.find_elements(By.CSS_SELECTOR, "main em, main u, main script") == []

    choose(browser, "map-type", awkward[0])
    assert awkward[0] in hover_text(browser, "#map-figure .scatterlayer .trace:last-child .point")
    assert awkward[3] in hover_text(
        browser, f"#markers .xy .trace:nth-child({texts(browser, '#markers .xtick text').index(awkward[3]) + 1}) .point"
    )
    choose(browser, "map-type", "any type")


def hover_text(browser, selector):
    point = browser.find_element(By.CSS_SELECTOR, selector)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", point)
    ActionChains(browser).move_to_element(point).perform()
    return WebDriverWait(browser, 20).until(lambda _: "".join(texts(browser, f"{selector.split()[0]} .hovertext")))
