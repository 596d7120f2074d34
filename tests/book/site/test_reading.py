"""What a reader does: use the menu, search, unfold, enlarge and follow a citation."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import pytest
from playwright.sync_api import expect

# The least contrast of any text in an element with what lies behind it, as in WCAG 2.
CONTRAST = """root => {
  const rgb = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
  const light = colour => [0.2126, 0.7152, 0.0722]
    .reduce((sum, weight, i) => sum + weight * linear(rgb(colour)[i] / 255), 0.05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return rgb(colour)[3] === 0 ? behind(e.parentElement) : colour;
  };
  return Math.min(...[root, ...root.querySelectorAll('*')]
    .filter(e => !e.children.length && e.textContent.trim() && !e.matches('.headerlink'))
    .map(e => light(getComputedStyle(e).color) / light(behind(e)))
    .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_menu_leads_to_a_chapter(visit, address):
    page = visit("chapters/welcome.html", root=address)
    page.locator(".primary-toggle:visible").first.click()
    page.locator("nav.bd-links").get_by_role("link", name="Why counting fails").click()
    page.wait_for_url("**/why_counting_fails.html")
    expect(page.locator("article h1")).to_contain_text("Why counting fails")


def test_the_contents_close_on_the_chosen_section(visit):
    page = visit("chapters/emd.html")
    page.locator(".secondary-toggle:visible").tap()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_the_copy_button_shows_without_a_mouse(visit):
    button = visit("chapters/emd.html").locator(".tag_recipe .copybtn").first
    assert float(button.evaluate("button => getComputedStyle(button).opacity")) > 0.5


def test_a_download_prints_what_the_page_shows(site, article):
    for file in (site / "_sources" / "chapters").glob("*.ipynb"):
        cells = nbformat.read(file, as_version=4).cells
        printed = [
            output.get("text", "")
            for cell in cells
            if not {"remove-cell", "remove-output"} & set(cell.metadata.get("tags", []))
            for output in cell.get("outputs", [])
        ]
        shown = [block.text for block in article(file.stem).select(".stream pre")]
        assert "".join(printed).split() == "".join(shown).split(), file.name


def test_the_search_box_finds_a_chapter(visit, address):
    page = visit("chapters/welcome.html", root=address)
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("Bhattacharyya")
    page.keyboard.press("Enter")
    result = page.locator("#search-results a[href*='hellinger.html']").first
    expect(result).to_be_visible()


@pytest.mark.parametrize(
    ("query", "chapter"),
    [
        ("Lemma 1", "pdf_emd"),
        ("spreadsheet", "your_data"),
        ("confidence interval", "intervals"),
        ("errata", "errata"),
        ("ordq estimate", "command"),
    ],
)
def test_search_puts_the_right_page_first(query, chapter, visit):
    first = visit(f"search.html?q={query}").locator("#search-results li a").first
    expect(first).to_have_attribute("href", re.compile(f"chapters/{chapter}.html"))


def test_the_link_in_a_solutions_bar_folds_nothing(visit):
    page = visit("chapters/emd.html")
    solutions, folded = page.locator(".solution"), page.locator(".toggle-hidden")
    count = solutions.count()
    assert count >= 2
    for link in solutions.locator(".admonition-title a").all():
        link.click()
        assert page.url.endswith(link.get_attribute("href"))
        expect(folded).to_have_count(count)

    solutions.nth(1).locator(".admonition-title").first.click(
        position={"x": 40, "y": 12}
    )
    expect(solutions.nth(1)).not_to_have_class(re.compile("toggle-hidden"))
    expect(folded).to_have_count(count - 1)


def test_a_figure_opens_larger(visit):
    page = visit("chapters/emd.html")
    figure, larger = (
        page.locator("article img").first,
        page.locator("dialog.larger img"),
    )
    figure.tap()
    assert larger.get_attribute("src") == figure.evaluate("image => image.src")
    assert larger.bounding_box()["width"] > 1.5 * figure.bounding_box()["width"]
    expect(page.get_by_text("Scroll sideways for the rest")).to_be_in_viewport()
    page.get_by_role("button", name="Close").tap()
    expect(larger).to_have_count(0)

    page.locator(".enlarge").first.press("Enter")
    expect(larger).to_be_visible()
    page.keyboard.press("Escape")
    expect(larger).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "selector"),
    [
        ("chapters/api.html#ordq.HDy", "dt:target"),
        ("chapters/why_counting_fails.html", ".explorable"),
    ],
)
def test_text_is_legible_in_both_modes(path, selector, visit):
    page = visit(path)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        assert page.locator(selector).first.evaluate(CONTRAST) >= 4.5, scheme


def test_citations_match_the_labels_of_the_bibliography(article):
    labels = {
        entry["id"]: " ".join(entry.select_one(".label").text.strip("[]").split())
        for entry in article("bibliography").select(".citation")
    }
    assert "Castaño et al., 2022" in labels.values()
    assert len(set(labels.values())) == len(labels)
    links = [
        link
        for name in ("notation", "likelihood_smoothness", "rivals", "wider_field")
        for link in article(name).select("a[href^='bibliography.html#']")
    ]
    assert len(links) > 10
    for link in links:
        authors, year = labels[link["href"].partition("#")[2]].rsplit(", ", 1)
        assert year in link.text
        assert authors in " ".join(link.parent.text.split())
