"""A Sphinx extension that labels recipes and folded cells, and tidies their outputs."""

from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform


def is_blank(output: nodes.Element) -> bool:
    return not output.astext().strip() and not list(output.findall(nodes.image))


def is_stream(output: nodes.Element) -> bool:
    return "stream" in output["classes"]


def join_streams(outputs: list[nodes.Element]) -> list[nodes.Element]:
    """Join printed text that the kernel sent in pieces.

    MyST-NB's ``nb_merge_streams`` would also change the notebooks that readers download,
    and leave each later piece in them twice.
    """
    joined = []
    for printed, run in groupby(outputs, is_stream):
        if printed:
            first, *rest = run
            text = "".join(piece.astext() for piece in [first, *rest])
            joined.append(nodes.literal_block(text, text, **first.attributes))
        else:
            joined += run
    return joined


def recipe_label() -> nodes.paragraph:
    label = nodes.paragraph(classes=["recipe-label"])
    label += nodes.strong(text="Recipe.")
    label += nodes.Text(" This cell runs alone: copy it as it stands.")
    return label


def kind_of(outputs: list[nodes.Element]) -> str | None:
    for output in outputs:
        html = "".join(raw.astext() for raw in output.findall(nodes.raw))
        if output.next_node(nodes.image) or "<img" in html:
            return "figure"
        if output.next_node(nodes.table) or "<table" in html:
            return "table"
    return None


def subject(mode: str, outputs: list[nodes.Element]) -> str:
    kind = kind_of(outputs)
    if not outputs:
        return "the code"
    if mode in ("all", "output"):
        return f"the {kind or 'result'}"
    if mode == "input":
        return f"the code for this {kind}" if kind else "the code"
    return "the {type}"  # two bars, which MyST-NB fills with "source" and "output"


class TidyCells(SphinxPostTransform):
    # After MyST-NB has chosen each output's format, and before it makes the bars.
    default_priority = 198

    def run(self, **kwargs: Any) -> None:
        for cell in list(self.document.findall(nodes.container)):
            if cell.get("nb_element") != "cell_code":
                continue
            outputs = []
            for part in cell.children[:]:
                if part.get("nb_element") == "cell_code_output":
                    shown = [out for out in join_streams(part) if not is_blank(out)]
                    part[:] = shown
                    if shown:
                        outputs.append(part)
                    else:
                        cell.remove(part)
            if "tag_recipe" in cell["classes"]:
                cell.parent.insert(cell.parent.index(cell), recipe_label())
            if mode := cell.get("hide_mode"):
                cell["prompt_show"] = f"Show {subject(mode, outputs)}"
                cell["prompt_hide"] = f"Hide {subject(mode, outputs)}"


def setup(app: Any) -> dict[str, bool]:
    app.add_post_transform(TidyCells)
    return {"parallel_read_safe": True}
