import shutil

import pytest
from planted_networks import AWKWARD_NAMES, chain, random_network, stored
from playwright.sync_api import expect, sync_playwright

import sccd

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page offline, and fails the test if it throws, opens a dialog or asks for anything else."""
    tab, file, faults = browser.new_page(offline=True), tmp_path / "page.html", []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    tab.on("request", lambda request: request.url == file.as_uri() or faults.append(request))

    def open_page(content, **options):
        if isinstance(content, str):
            file.write_text(content, encoding="utf-8")
        else:
            sccd.pl.interactive(content, "pc", path=file, **options)
        tab.goto(file.as_uri())
        if not isinstance(content, str):
            tab.wait_for_selector("#view[transform]", state="attached")
        return tab

    yield open_page
    tab.close()
    assert not faults


@pytest.fixture
def small():
    edges = [("CD74", "-->", "CST3", 0.9), ("CST3", "o->", "LYZ", -0.5), ("LYZ", "---", "SPI1", 0.2)]
    return stored(["CD74", "CST3", "LYZ", "SPI1"], edges, frequency=[0.4, 1.0, 0.7])


def node(tab, name):
    return tab.locator(".node").filter(has=tab.get_by_text(name, exact=True))


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(tab, start, dx, dy):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(start[0] + dx, start[1] + dy, steps=2)
    tab.mouse.up()


def lit(tab):
    return set(tab.locator(".node:not(.dimmed)").all_text_contents())


def test_pan_zoom_and_drag(show, small):
    tab = show(small)
    moved, other, line = node(tab, "CD74"), node(tab, "LYZ"), tab.locator(".edge .reach").first
    (x, y), size = centre(moved), moved.bounding_box()["width"]
    drag(tab, (20, 100), 30, 40)
    assert centre(moved) == pytest.approx((x + 30, y + 40), abs=1)

    still, course = centre(other), line.get_attribute("d")
    drag(tab, centre(moved), -30, -40)
    assert centre(moved) == pytest.approx((x, y), abs=1)
    assert centre(other) == still
    assert line.get_attribute("d") != course

    before = tab.locator("#view").get_attribute("transform")
    tab.mouse.wheel(0, -300)
    expect(tab.locator("#view")).not_to_have_attribute("transform", before)
    assert moved.bounding_box()["width"] > 1.5 * size
    assert centre(moved) == pytest.approx((x, y), abs=2)


def test_hovering_shows_an_edges_statistics(show, small):
    tab = show(small)
    tab.mouse.move(*centre(tab.locator(".edge .reach").nth(1)))
    expect(tab.locator("#tooltip strong")).to_have_text("CST3 o-> LYZ")
    rows = tab.locator("#tooltip tr").all_inner_texts()
    assert {"weight\t-0.5", "pval\t1.0e-5", "frequency\t1"} < set(rows)


def test_a_click_or_a_search_shows_the_neighbourhood(show, small):
    tab = show(small)
    node(tab, "CST3").click()
    assert lit(tab) == {"CD74", "CST3", "LYZ"}
    tab.mouse.click(20, 100)
    assert len(lit(tab)) == 4
    tab.fill("#search", "spi")
    assert tab.locator(".match").all_text_contents() == ["SPI1"]
    tab.press("#search", "Enter")
    assert lit(tab) == {"LYZ", "SPI1"}
    expect(tab.locator("#panel")).to_contain_text("LYZ --- SPI1")


def test_the_slider_keeps_the_best_edges(show, small):
    tab = show(small)
    for measure, kept in ("frequency", [False, True, True]), ("pval", [True, True, False]):
        tab.select_option("#measure", measure)
        tab.locator("#slider").fill("1")
        assert [edge.get_attribute("class") == "edge" for edge in tab.locator(".edge").all()] == kept
        expect(tab.locator(".filtered")).to_be_hidden()
        expect(tab.locator("#count")).to_have_text("2 of 3 edges")


def test_two_pages_share_a_notebook(show, small):
    page = sccd.pl.interactive(small, "pc", height=320)
    tab = show("<meta charset=utf-8>" + 2 * page._repr_html_())
    first, second = (tab.frame_locator("iframe").nth(index) for index in range(2))
    node(first, "CD74").click()
    assert (len(lit(first)), len(lit(second))) == (2, 4)


def test_names_stay_text(show):
    adata = chain(AWKWARD_NAMES, groups=AWKWARD_NAMES)
    tab = show(adata, title="</title><img src=x>$style")
    assert lit(tab) == set(AWKWARD_NAMES)
    node(tab, AWKWARD_NAMES[3]).click()
    expect(tab.locator("#panel strong")).to_have_text(AWKWARD_NAMES[3])
    assert tab.title() == "</title><img src=x>$style"
    assert tab.locator("img").count() == 0


def test_a_network_without_edges_or_values(show):
    tab = show(stored("AB", []), color={"A": float("inf"), "B": float("nan")})
    expect(tab.locator("#count")).to_have_text("0 of 0 edges")
    assert lit(tab) == {"A", "B"}


def test_a_gene_can_be_found_among_a_thousand(show):
    adata = random_network(1000, 2000)
    tab, name = show(adata), adata.uns["pc"]["edges"]["source"][0]
    assert (tab.locator(".node").count(), tab.locator(".edge").count()) == (1000, 2000)
    tab.fill("#search", name)
    tab.press("#search", "Enter")
    assert lit(tab) == {name, *sccd.get.graph(adata, "pc").to_undirected()[name]}
    expect(tab.locator(".selected text")).to_be_in_viewport()
