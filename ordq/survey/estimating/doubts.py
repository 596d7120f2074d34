"""The tests behind the warnings. `benchmarks/alarms.py` measures how they predict error."""

import numpy as np
import pandas as pd
from scipy.stats import chi2, norm

from ordq.survey.data import Survey

#: Labels in a group beyond which its answer rests on them more than on any assumption.
ENOUGH_LABELS = 20
# With fewer rows, one of them moves a share by more than five points.
_FEW_ROWS = 20
# A correlation below this explains under 2% of the variance of the grades.
_WEAK_CORRELATION = 0.14
# The share of a sample that must be out of place before its imbalance matters.
_GRAVE_IMBALANCE = 0.1
# Thousands of labels can detect a smaller gap than this, in steps, but it seldom matters.
_GRAVE_GAP = 0.1


def about_the_rows(data: Survey, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Return warnings, each with the groups that it marks. `labels` counts those used."""
    counts, marks = np.bincount(data.groups.codes), {}
    assumed = labels < np.minimum(ENOUGH_LABELS, counts)
    for name, share in unfamiliar(data).items():
        text = f"Most of its values of “{name}” are unlike any in the labelled rows."
        marks[f"{text} Grade some of its rows, picked at random."] = assumed & (
            share > 0.5
        )
    few = data.sizes_by_group() < _FEW_ROWS - 0.5
    merge = "Merge it with another group."
    marks[f"It has under {_FEW_ROWS} rows. {merge}"] = counts < _FEW_ROWS
    marks[f"A few rows carry most of its weight. {merge}"] = few & (counts >= _FEW_ROWS)
    return marks


def has_weak_features(data: Survey, P: np.ndarray) -> bool:
    """Tell whether the predicted grades hardly correlate with the labels, even in groups."""
    pooled = pd.DataFrame(
        {"score": P @ data.values, "grade": data.values[data.y.codes]}
    )
    tables = [pooled]
    if data.train_groups is not None:
        # Holding out whole groups gives useless scores a negative pooled correlation.
        tables.append(
            pooled - pooled.groupby(data.train_groups.codes).transform("mean")
        )
    found = np.nan_to_num([table.round(9).corr().iloc[0, 1] for table in tables])
    return bool(
        (np.abs(found) if data.precomputed else found).max() < _WEAK_CORRELATION
    )


def contradicted(data: Survey, means: pd.DataFrame) -> np.ndarray:
    """Mark the groups whose labels' mean is too far from their estimate to be chance."""
    own, n_groups = _own_labels(data), len(means)
    with np.errstate(invalid="ignore", divide="ignore"):
        total, moment, squares = (
            np.bincount(own["group"], weights, n_groups)
            for weights in (own["w"], own["w"] * own["grade"], own["w"] ** 2)
        )
        mean, n_effective = moment / total, total**2 / squares
        errors = own["grade"] - mean[own["group"]]
        variance = (errors**2).sum() / (len(own) - np.count_nonzero(total))
        gap = np.abs(mean - means["estimate"])
        z = gap * np.sqrt(n_effective / variance)
    critical = norm.isf(0.025 / max(own["group"].nunique(), 1))  # Bonferroni, at 5%
    outside = (mean < means["lower"]) | (mean > means["upper"])
    matters = gap > _GRAVE_GAP * np.diff(data.values).mean()
    return ((z > critical) & outside & matters & (n_effective >= 5)).to_numpy()


def unbalanced_column(data: Survey) -> str | None:
    """Name the feature in which the labelled rows differ most from their groups, if one does.

    This is a chi-squared test on each feature's fifths or commonest values, within groups.
    """
    codes, n_groups = data.groups.codes, len(data.groups.categories)
    own, sizes = _own_labels(data), np.bincount(codes)
    # Weights may make up for a sample that is uneven by design.
    own = own[own["is_new"] | (data.weights is None)]
    if len(own) < ENOUGH_LABELS:
        return None
    old, new = (own["row"][own["is_new"] == is_new] for is_new in (False, True))
    n = np.bincount(own["group"], minlength=n_groups)
    inflation = 1 + n**2 @ (1 / sizes) / len(own)  # a group's own shares are noisy too
    imbalance = {}
    for name in data.X:
        column = pd.concat(
            [data.X_new[name], data.X[name].iloc[old]], ignore_index=True
        )
        bins = _bins(column.str.len() if data.kinds.get(name) == "text" else column)
        rest, sample = bins[: len(codes)], np.append(bins[len(codes) :], bins[new])
        observed = np.bincount(sample, minlength=bins.max() + 1)
        expected = np.bincount(rest, (n / sizes)[codes], len(observed))
        statistic = np.sum((observed - expected) ** 2 / (expected + 1)) / inflation
        if chi2.sf(statistic, len(observed) - 1) < 0.001 / data.X.shape[1]:
            imbalance[name] = np.abs(observed - expected).sum() / 2 / len(own)
    worst = max(imbalance, key=imbalance.__getitem__, default=None)
    return worst if imbalance.get(worst, 0) > _GRAVE_IMBALANCE else None


def unfamiliar(data: Survey) -> dict[str, np.ndarray]:
    """Return, for each feature, every group's share of values that training lacks."""
    shares, codes = {}, data.groups.codes
    for name, kind in data.kinds.items():
        old, new = data.X[name], data.X_new[name]
        novel = new.isna() & (old.isna().mean() < 0.05)
        if kind == "number":
            novel |= (new < old.min()) | (new > old.max())
        elif kind == "category":
            novel |= ~new.isin(old.unique()) & new.notna()
        shares[name] = np.bincount(codes, novel) / np.bincount(codes)
    return shares


def _own_labels(data: Survey) -> pd.DataFrame:
    """List each new group's labels: those in the new table, or failing that, in the other."""

    def rows(
        groups: np.ndarray, y: pd.Categorical, w: np.ndarray | None
    ) -> pd.DataFrame:
        table = pd.DataFrame({"group": groups, "grade": data.values[y.codes]})
        table = table.assign(w=1.0 if w is None else w).reset_index(names="row")
        return table[(groups >= 0) & (y.codes >= 0)]

    names, old, new = data.groups.categories, np.full(len(data.y), -1), data.labels
    if data.train_groups is not None:
        old = data.train_groups.set_categories(names).codes
    own = rows(old, data.y, data.weights).assign(is_new=False)
    if new is None:
        return own
    fresh = rows(data.groups.codes, new, data.new_weights).assign(is_new=True)
    return pd.concat(
        [own[~own["group"].isin(fresh["group"])], fresh], ignore_index=True
    )


def _bins(column: pd.Series) -> np.ndarray:
    """Number a column's fifths, or its nine commonest values. The rest are 0."""
    if column.dtype.kind == "f" and column.nunique() > 9:
        edges = column.quantile([0.2, 0.4, 0.6, 0.8]).unique()
        return np.where(column.isna(), 0, 1 + np.searchsorted(edges, column))
    return 1 + column.value_counts().index[:9].get_indexer(column)
