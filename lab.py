"""Open copies of the chapters in JupyterLab: uv run --extra lab python lab.py [its options]

The copies, in notebooks/, are yours to edit and run. One that exists is never replaced.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat

from chapters._ext import copies

ROOT = Path(__file__).parent
# JupyterLab would number every equation, beside the paper's numbers that the text cites.
FRONT_MATTER = "---\nnumbering:\n  equation: false\n---\n\n"


def copy_chapters(chapters: Path, folder: Path) -> None:
    bibliography = copies.read_bibliography(chapters)
    folder.mkdir(exist_ok=True)
    for path in chapters.iterdir():
        if (copy := folder / path.name).exists():
            continue
        if path.suffix == ".ipynb":
            chapter = nbformat.read(path, as_version=4)
            notebook = copies.readable(chapter, bibliography)
            notebook.cells[0].source = FRONT_MATTER + notebook.cells[0].source
            nbformat.write(notebook, copy)
        elif path.suffix == ".md":
            text = copies.with_citations(path.read_text("utf-8"), bibliography)
            copy.write_text(text, "utf-8")


if __name__ == "__main__":
    if not (find_spec("jupyterlab") and find_spec("jupyterlab_myst")):
        sys.exit("This needs the lab extra: uv run --extra lab python lab.py")
    from jupyterlab.labapp import main

    copy_chapters(ROOT / "chapters", ROOT / "notebooks")
    first = "--LabApp.default_url=/lab/tree/why_counting_fails.ipynb"
    main([f"--ServerApp.root_dir={ROOT / 'notebooks'}", first, *sys.argv[1:]])
