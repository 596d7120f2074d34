"""The book's Sphinx extensions, on a small book that has the cases ours may lack."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

EXTENSIONS = Path(__file__).parents[3] / "chapters" / "_ext"
CONFIGURATION = f"""
import sys
sys.path.append({str(EXTENSIONS)!r})
extensions = ["myst_nb", "sphinxcontrib.bibtex", "cells", "citations"]
nb_execution_mode = "off"
bibtex_bibfiles = ["works.bib"]
bibtex_default_style = bibtex_reference_style = "author_year"
"""
WORKS = """
@misc{first, author = {Zed, A.}, title = {One}, year = {2020}}
@misc{second, author = {Zed, A.}, title = {Two}, year = {2020}}
@misc{third, author = {Éa, B. and Ob, C.}, title = {Three}, year = {2021}}
"""
TABLE, FIGURE = "<table><tr><td>1</td></tr></table>", '<img src="data:," alt="a">'
PIECES = [new_output("stream", text=text) for text in ("a", " b\n", "\n", "c\n")]


def cell(tag, html):
    output = new_output("display_data", {"text/html": html})
    return new_code_cell("1", metadata={"tags": [tag]}, outputs=[output])


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    (folder / "conf.py").write_text(CONFIGURATION, "utf-8")
    (folder / "works.bib").write_text(WORKS, "utf-8")
    cells = [
        new_markdown_cell("# A\n{cite:p}`second`\n```{bibliography}\n:all:\n```"),
        cell("hide-cell", TABLE),
        cell("hide-output", FIGURE),
        cell("hide-input", TABLE),
        cell("hide-cell", ""),  # what a finished progress bar leaves
        new_code_cell("1", metadata={"tags": ["recipe"]}, outputs=PIECES),
    ]
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), folder / "index.ipynb")
    build = [sys.executable, "-m", "sphinx", "-qW", folder, folder / "_build"]
    subprocess.run(build, check=True)
    html = (folder / "_build" / "index.html").read_text("utf-8")
    return BeautifulSoup(html, "html.parser")


def test_a_bar_says_what_it_hides(page):
    assert [bar.text for bar in page.select("summary .collapsed")] == [
        "Show the table",
        "Show the figure",
        "Show the code for this table",
        "Show the code",
    ]


def test_an_empty_output_is_dropped(page):
    outputs = [len(found.select(".cell_output")) for found in page.select(".cell")]
    assert outputs == [1, 1, 1, 0, 1]


def test_a_recipe_is_labelled(page):
    (label,) = page.select(".recipe-label")
    assert "tag_recipe" in label.find_next_sibling()["class"]


def test_printed_pieces_are_joined(page):
    assert [block.text for block in page.select(".stream pre")] == ["a b\n\nc\n"]


def test_works_of_one_author_and_year_are_told_apart(page):
    labels = [label.text.strip("[]") for label in page.select(".citation .label")]
    assert labels == ["Éa and Ob, 2021", "Zed, 2020a", "Zed, 2020b"]
    assert page.select_one("p a.reference").text == "Zed, 2020b"
