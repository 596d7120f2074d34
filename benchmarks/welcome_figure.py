"""Draw the picture of the README and the welcome page.

uv run --extra data python benchmarks/welcome_figure.py

A forest grades the cut of diamonds, and is trained on half of their groups of one colour
and clarity. Each panel shows the typical one of many bags: that on which the ratio of the
two methods' errors is the median.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupShuffleSplit, train_test_split

import ordq

PICTURE = Path(__file__).parents[1] / "chapters" / "_static" / "the_problem.png"
FEATURES = ["carat", "depth", "table", "price"]
NAMES = {
    "true": "true shares",
    "PCC": "mean of the forest's probabilities",
    "PAC_l2": "adjusted",
}
MIN_ROWS = 200


def typical(quantifiers, X, y, bags):
    """Return the true and the estimated shares of the typical bag."""
    shares = {"true": ordq.bags.shares(y, bags)}
    shares |= {name: q.predict_bags(X, bags) for name, q in quantifiers.items()}
    counted, adjusted = (
        ordq.metrics.emd(shares["true"], shares[q]) for q in quantifiers
    )
    print(
        f"{len(bags)} bags: mean EMD {counted.mean():.3f}, then {adjusted.mean():.3f}"
    )
    median = np.argsort(adjusted / counted)[len(bags) // 2]
    return {name: values[median] for name, values in shares.items()}


def draw(ax, shares, classes, title):
    ordq.plots.shares(shares, classes, ax=ax)
    ax.get_legend().remove()
    ax.set(title=title, xlabel="cut of a diamond")
    ax.tick_params(axis="x", labelsize=8)


def main():
    data = ordq.datasets.load("diamonds")
    X, y, groups = data.frame[FEATURES].to_numpy(), data.codes, data.groups
    halves = GroupShuffleSplit(1, test_size=0.5, random_state=0)
    old, new = next(halves.split(X, y, groups))
    train, pool = train_test_split(old, test_size=0.5, stratify=y[old], random_state=0)
    forest = RandomForestClassifier(50, min_samples_leaf=5, random_state=0)
    quantifiers = {"PCC": ordq.PCC(forest), "PAC_l2": ordq.PAC(forest, cv=5)}
    for quantifier in quantifiers.values():
        quantifier.fit(X[train], y[train])

    drawn = ordq.bags.paper(y[pool], 101, size=1000, random_state=0)
    real = [np.flatnonzero(groups[new] == group) for group in np.unique(groups[new])]
    real = [bag for bag in real if len(bag) >= MIN_ROWS]
    panels = {
        "Only the shares changed:\nadjusting mends the estimate": (pool, drawn),
        "A real group, of one colour and clarity:\nadjusting makes it worse": (
            new,
            real,
        ),
    }

    ordq.plots.use_style()
    figure, axes = plt.subplots(1, 2, figsize=(7.2, 3.1), sharey=True)
    for ax, (title, (rows, bags)) in zip(axes, panels.items()):
        draw(ax, typical(quantifiers, X[rows], y[rows], bags), data.classes, title)
    handles, names = axes[0].get_legend_handles_labels()
    labels = [NAMES[name] for name in names]
    figure.legend(handles, labels, loc="outside lower center", ncols=3)
    figure.savefig(PICTURE, dpi=150)


if __name__ == "__main__":
    main()
