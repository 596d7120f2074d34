"""A model's labels or probabilities, given in place of features."""

import re

import numpy as np
import pandas as pd

from ordq.reading.labels import spellings
from ordq.tables import InputError, Table


def in_scale_order(names: list[str], scale: list) -> list[str]:
    """Return a column for each class: by name, as p_poor, or else in the order given."""
    if len(names) != len(scale):
        raise InputError(
            f"`probabilities` names {len(names)} columns, and needs one for each of {scale}."
        )
    owners = {}
    for name in names:
        words = " ".join(re.sub(r"[_.:()[\]=]", " ", name).split())
        inside = [
            (len(spelling), place)
            for place, label in enumerate(scale)
            for spelling in spellings(label)
            if f" {spelling.replace('_', ' ')} " in f" {words} "
            or re.sub("^[a-z]+", "", words) == spelling
        ]
        if inside:  # "very good" has "good" in it
            owners[max(inside)[1]] = name
    return [owners[at] for at in sorted(owners)] if len(owners) == len(scale) else names


def read_probabilities(table: Table, names: list[str], scale: list) -> pd.DataFrame:
    """Return a model's probabilities, which may be percentages or have been rounded."""
    names = in_scale_order(names, scale)
    P = np.column_stack([table.numbers(name) for name in names]).astype(float)
    totals = P.sum(axis=1)
    unit = 100 if np.median(np.nan_to_num(totals)) > 50 else 1
    # Rounding to two decimals moves each probability by up to 0.005.
    fine = (np.abs(totals / unit - 1) <= 0.0051 * len(names)) & (P >= 0).all(axis=1)
    if not fine.all():
        at = int(np.argmin(fine))
        raise InputError(
            f"{table.source}, line {table.cells.index[at]}: {P[at].tolist()} in {names} "
            "are not probabilities that add up to 1. Correct them, or use those columns "
            "as ordinary features by leaving out `probabilities`."
        )
    return pd.DataFrame(P / totals[:, None], columns=scale)
