"""Invented tables of other shapes than the chapters' own data, as a reader might bring."""

import numpy as np
import pandas as pd

WORDS = ["poor", "fair", "good", "excellent"]


def visits(n, rng):
    """Return mixed columns with gaps, and how pleased each customer is."""
    wait, price = rng.gamma(3, 3, n), rng.lognormal(3, 0.4, n)
    channel = rng.choice(["counter", "phone", "web"], n)
    pleased = (9 - wait) / 3 + np.log(price) - 3 + (channel == "web")
    table = pd.DataFrame(
        {
            "id": np.arange(n) + 1000,
            "wait": np.where(rng.random(n) < 0.05, np.nan, wait.round(1)),
            "price": price.round(2),
            "channel": np.where(rng.random(n) < 0.05, "", channel),
        }
    )
    return table, pleased + rng.normal(size=n)


def grade(values, classes):
    """Cut values into classes, of which the first has about half the rows of the last."""
    shares = np.linspace(1, 2, len(classes))
    return pd.qcut(values, [0, *shares.cumsum()[:-1] / shares.sum(), 1], classes)


def ratings(rng):
    """Four grades in words, some of them missing."""
    table, pleased = visits(500, rng)
    table["rating"] = grade(pleased, WORDS)
    table.loc[::50, "rating"] = None
    return table


def moods(rng):
    """Three numbered grades, and one feature."""
    table, pleased = visits(400, rng)
    return table[["wait"]].assign(mood=grade(pleased, [-1, 0, 1]))


def scores(rng):
    """Seven grades, and more rows than a chapter uses."""
    table, pleased = visits(60_000, rng)
    return table.assign(score=grade(pleased, range(7)))


def shops(rng):
    """Four shops over six months."""
    table, pleased = visits(3000, rng)
    shop, month = rng.integers(4, size=3000), rng.integers(6, size=3000)
    pleased += 0.4 * shop + 0.15 * month + rng.normal(0, 0.3, (4, 6))[shop, month]
    return table.assign(
        shop=np.array(["North", "East", "South", "West"])[shop],
        month=[f"2025-{number + 1:02}" for number in month],
        rating=grade(pleased, WORDS),
    )


def aspects(rng):
    """Three labels on one scale of words."""
    table, pleased = visits(500, rng)
    for name in ("food", "service", "value"):
        table[name] = grade(pleased + rng.normal(size=500), WORDS)
    table.loc[::50, "food"] = None
    return table


FILES = {
    f"{make.__name__}.csv": make for make in (ratings, moods, scores, shops, aspects)
}


def write(name, folder):
    FILES[name](np.random.default_rng(0)).to_csv(folder / name, index=False)
