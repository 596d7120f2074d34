"""Decide what each column of a training table is, and make the new table match it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordq import times
from ordq.reading import judges, labels
from ordq.reading.periods import STEPS
from ordq.reading.roles import FEATURES, Roles
from ordq.support.progress import progress
from ordq.tables import InputError, Table, numbers
from ordq.tables.cells import TEXT, key, per_value, sample

#: Scripts that put no spaces between words, where each character has to count as one.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u9fff]"
#: A word, or a mark such as "!".
TOKEN = rf"{UNSPACED}|\w+|[^\w\s]"

# Cells of more characters than this are judged by a sample: copies of all would fill memory.
_LONG = 40
_IDENTIFIER = r"(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|(level|unnamed:)[ _]0|rownames"
# Such a name is no proof: "ticket" may be a price, and "paid" ends in "id".
_PERHAPS_IDENTIFIER = (
    r"(respondent|response|participant|subject|case|record|serial|row|user|customer|order"
    r"|ticket|patient|student|person|review|interview|entry|ref|reference)"
    r"[ _.-]?(id|no\.?|nr|num|number|code|#)?|.*\b(index|key|no\.?|nr)|.*(_no|_key|#)"
    r"|unnamed.*|.*[^aeiou]id"
)
_DATE = r"(.*[ _])?(date|datetime|timestamp|datum|fecha)"
_STEP = f"({'|'.join(STEPS.values())})"
# "survey year" is a time, but "birth year" and "visits per month" are not.
_STEP_NAME = (
    r"((survey|fiscal|calendar|iso|interview|response|review|order|report\w*|year)[ _]?)?"
    rf"{_STEP}([ _](no\.?|num|number|of[ _]year))?"
)
_STEP_VALUE = rf"(?i){_STEP}[ _-]?\d+|w\d\d|(fy ?)?(19|20)\d\d[-/–](20)?\d\d"
_WEIGHT = (
    r"((survey|sampl\w+|design|final|person|case|post\w*)[ _.-]?|[pf])?"
    r"(weights?|wt|wgt|wght)|wtss\w*"
)
_LEFT_OUT = {
    "only in labelled": "{name}: the new rows of {source} lack it, so it is left out.",
    "weight, perhaps": "{name}: it is named like a survey weight, so it is left out. Set "
    "`weight` to it if it is one, and otherwise set `kinds` to {name}=number.",
}


@dataclass(frozen=True, eq=False)
class Features:
    """What the classifier is given, and what became of every column."""

    X: pd.DataFrame
    X_new: pd.DataFrame
    columns: pd.DataFrame
    warnings: list[str]
    precomputed: bool


def read_features(
    old: Table, new: Table, roles: Roles, grades: labels.Grades
) -> Features:
    """Take a model's answers if there are any, and otherwise every column of use."""
    scale, models = list(grades.y.categories), roles.columns["predicted"]
    given = roles.columns["probabilities"]
    unmatched = {n: roles.of.get(n, "only in new") for n in new.cells if not old.has(n)}
    kinds = {
        name: roles.of.get(name)
        or (
            "not needed"
            if given or models
            else roles.kinds.get(name) or kind_of(old, name)
        )
        for name in progress(list(old.cells), "Reading the columns")
    }
    tables, precomputed = (
        (old.only(roles.of).rows(grades.labelled), new),
        bool(given or models),
    )
    if given:
        X, X_new = (judges.read_probabilities(table, given, scale) for table in tables)
    elif models:
        X, X_new = (
            pd.DataFrame(
                {
                    name: labels.encode(table, name, scale, grades.missing)
                    for name in models
                }
            )
            for table in tables
        )
        # A classifier learns how far to trust each of several, and what no label means.
        if len(models) > 1 or X.isna().any(axis=None) or X_new.isna().any(axis=None):
            kinds, precomputed = kinds | dict.fromkeys(models, "category"), False
    else:
        X, X_new = _convert(kinds, old, new, grades.labelled)
    warnings = [
        _LEFT_OUT[kind].format(name=name, source=new.source)
        for name, kind in kinds.items()
        if kind in _LEFT_OUT
    ]
    warnings += [] if precomputed else novelties(kinds, X, X_new)
    table = pd.DataFrame((kinds | unmatched).items(), columns=["column", "kind"])
    table["used"] = table["kind"].isin([*FEATURES, "probability", "model's label"])
    for which, frame in {"train": X, "new": X_new}.items():
        gaps = {name: values.isna().sum() for name, values in frame.items()}
        table[f"imputed in {which}"] = [gaps.get(name, 0) for name in table["column"]]
    return Features(X, X_new, table, warnings, precomputed)


def _convert(
    kinds: dict[str, str], old: Table, new: Table, labelled: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Move the features out of the tables, and mark in `kinds` those that are no use."""
    X, X_new = {}, {}
    for name, kind in progress(list(kinds.items()), "Converting the columns"):
        if kind in FEATURES and not new.has(name):
            kinds[name] = "only in labelled"
        elif kind in FEATURES:
            text = old.pop(name)
            known = feature(kind, name, text.rows(labelled))
            unknown = feature(kind, name, text if old is new else new.pop(name))
            if unknown.isna().all() and known.notna().mean() > 0.5:
                raise InputError(
                    f"The column {name!r} of {new.source} is empty. Fill it in, or leave "
                    "it out with `drop`."
                )
            # In one table, the grader's name or comment is only on the graded rows.
            rest = unknown[~labelled] if old is new else unknown[:0]
            if len(rest) >= 10 and rest.isna().all():
                kinds[name] = "only in labelled"
            elif known.isna().all():
                kinds[name] = "empty"
            else:
                X[name], X_new[name] = known.array, unknown.array
    if not X:
        raise InputError(
            f"{old.source} has nothing to learn from: its columns are {kinds}. Add a column "
            "of numbers, categories or text to both tables, or set one's kind in `kinds`."
        )
    return pd.DataFrame(X, copy=False), pd.DataFrame(X_new, copy=False)


def kind_of(table: Table, name: str) -> str:
    """Return one of FEATURES, or else the reason why the column is no feature."""
    column = table.cells[name]
    if (values := sample(column)).str.len().mean() > _LONG:
        column = values
    distinct = pd.Series(column.unique())
    if numbers.is_missing(distinct).all():
        return "empty"
    if re.fullmatch(_IDENTIFIER, name):
        return "identifier"
    if len(distinct) < 10 and distinct.str.lower().nunique() == 1:
        return "constant"
    # New rows come from other times, so these would only mislead the classifier.
    if np.mean([_is_time(value, name) for value in values[:100]]) > 0.9:
        return "date"
    if numbers.holds_numbers(column) or (
        len(distinct) > 10 and numbers.holds_numbers(numbers.without_unit(values))
    ):
        return _kind_of_numbers(as_numbers(table, name).dropna(), name)
    if re.fullmatch(_DATE, name):
        return "date"
    n, distinct = (
        (column != "").sum(),
        distinct[distinct != ""].str.lower().drop_duplicates(),
    )
    some = sample(distinct)
    words = (some.str.count(r"\s+") + some.str.count(UNSPACED)).mean() + 1
    if len(distinct) > 10 and len(distinct) > n / 2:
        numbered = some.str.replace(r"\d+$", "", regex=True).nunique() == 1  # "Case 12"
        return "text" if words >= (3 if numbered else 1.5) else "identifier"
    return "text" if len(distinct) > 30 and words >= 3 else "category"


def _is_time(value: str, name: str) -> bool:
    """Tell whether a cell is a date, a period, a numbered step, or seconds since 1970."""
    if re.fullmatch(r"\d{1,4}(\.0)?", value):
        return bool(re.fullmatch(_STEP_NAME, name))
    if re.fullmatch(rf"{_STEP_VALUE}|1\d{{9}}(\d{{3}}|\.\d+)?", value):
        return True
    # 2026.5 and 10/12 may be amounts and scores.
    return not re.fullmatch(r"\d{4}\.\d|\d\d/(0\d|1[0-2])", value) and times.is_date(
        value
    )


def _kind_of_numbers(values: pd.Series, name: str) -> str:
    if re.fullmatch(_WEIGHT, name) and values.min() >= 0:
        return "weight, perhaps"
    # A spreadsheet's day numbers all pass 20,000.
    dated = re.fullmatch(f"{_DATE}|day|time|created|.*ed[ _](at|on)", name)
    if dated and values.min() > 20_000 and not re.search("to.date", name):
        return "date"
    return "identifier" if _counts_rows(values.to_numpy(), name) else "number"


def _counts_rows(values: np.ndarray, name: str) -> bool:
    """Tell whether numbers are whole, nearly all different, and run like row numbers."""
    if len(values) < 10 or (values % 1).any():
        return False
    different = len(pd.unique(values)) / len(values)
    rising = np.mean(np.diff(values) >= 0)
    in_order = max(rising, np.mean(np.diff(values) <= 0)) > 0.9
    if re.fullmatch(_PERHAPS_IDENTIFIER, name) and different > (
        0.3 if in_order else 0.8
    ):
        return True
    return bool(
        (different > 0.8 and in_order)
        or (different > 0.97 and np.ptp(values) < 2 * len(values))
    )


def as_numbers(table: Table, name: str) -> pd.Series:
    """Return a column as floats, and say what else to do if it has words in it."""
    try:
        return table.numbers(name, units=True).astype(float)
    except InputError as error:
        if "is not a number" not in str(error):
            raise
        raise InputError(
            f"{error} Or name it in `missing`, or set `kinds` to {name}=category."
        ) from None


def feature(kind: str, name: str, table: Table) -> pd.Series:
    """Return a column in the type that the training table gives it."""
    if kind == "number":
        return as_numbers(table, name)
    if kind == "text":
        return table.words(name)

    # A category's spelling must not depend on the file.
    def keys(values: pd.Series) -> pd.Series:
        return pd.Series(
            [key(value).rstrip(".") or None for value in values], dtype=TEXT
        )

    return per_value(table.cells[table.find(name)], keys)


def novelties(kinds: dict[str, str], X: pd.DataFrame, X_new: pd.DataFrame) -> list[str]:
    """Point out values that the classifier can know nothing about, or may misread."""
    notes = []
    for name, column in X_new.items():
        values = column.dropna()
        if kinds[name] == "category":
            unseen = values[~values.isin(X[name].unique())]
            if len(unseen):
                notes.append(
                    f"{name}: {len(unseen):,} new rows have categories that training "
                    f"lacks, such as {unseen.iloc[0]!r}."
                )
        if kinds[name] == "number":
            low, high = X[name].min(), X[name].max()
            if low in (-9, -99, -999, -9999) and X[name][X[name] > low].min() >= 0:
                notes.append(
                    f"{name}: {low:g} is the only negative value. If it stands for no "
                    "answer, name it in `missing`."
                )
            if (outside := (~values.between(low, high)).sum()) > len(values) / 4:
                notes.append(
                    f"{name}: {outside:,} new rows lie outside the training range. Check "
                    "its units, and `drop` it if it is an identifier or a time."
                )
    return notes
