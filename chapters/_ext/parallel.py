"""A Sphinx extension that runs several chapters at once. Jupyter Book has no option for it."""

import os
from typing import Any


def vouch(app: Any) -> None:
    # These say nothing of themselves, and keep no state while the chapters are read.
    for name in (
        "sphinx_multitoc_numbering",
        "sphinx-mathjax-offline",
        "sphinx_jupyterbook_latex",
    ):
        app.extensions[name].parallel_read_safe = True


def write_serially(app: Any, _: Any) -> None:
    app.parallel = 1  # the extensions that write files share their state


def setup(app: Any) -> dict[str, bool]:
    # Sphinx deals the chapters in a few large batches, so spare processes even out the load.
    app.parallel = 4
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # the chapters' kernels inherit it
    app.connect("builder-inited", vouch)
    app.connect("env-updated", write_serially)
    return {"parallel_read_safe": True}
