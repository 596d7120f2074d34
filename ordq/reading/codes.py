"""Codes in cells: those that value labels name, and those that stand for no answer."""

import re
from dataclasses import replace

import pandas as pd

from ordq.reading.labels import NO_ANSWER
from ordq.reading.options import Option, as_list
from ordq.reading.roles import Roles
from ordq.tables import Table
from ordq.tables.cells import key, per_value
from ordq.tables.table import name_codes


def name_values(old: Table, new: Table, roles: Roles) -> tuple[Table, Table]:
    """Give each code of SPSS or Stata one name in both tables: labels only name the codes."""
    named = _named(old, old, new, roles)
    return named, named if old is new else _named(new, old, new, roles)


def _named(table: Table, old: Table, new: Table, roles: Roles) -> Table:
    for name in table.cells if old.value_labels or new.value_labels else ():
        own, first, second = (_labels(t, name) for t in (table, old, new))
        role, coded = roles.of.get(name), old if first else new
        if not (first or second):
            continue
        if role not in ("target", "model's label", "group") and not coded.is_labelled(
            coded.find(name)
        ):
            continue  # numbers, of which a few have a label
        labels = own
        if _share_codes(first, second, role):
            # The grades are named as in the labelled table, and the groups as in the new.
            other, chosen = (first, second) if role == "group" else (second, first)
            labels = (
                chosen | other | {code: text for code, text in chosen.items() if text}
            )
        names = name_codes(labels)
        # A table with no labels of its own may hold the codes, or the names already.
        if own or not table.cells[name].isin([*names.values(), ""]).all():
            table = table.with_names(name, names)
        table = replace(
            table,
            value_labels=table.value_labels | {name: names},
            orders=table.orders | {name: list(names.values())},
        )
    return table


def _labels(table: Table, name: str) -> dict[str, str]:
    """Return a label, perhaps empty, for every code that a column declares or uses."""
    column = next(iter(table.matches(name)), "")
    if column not in table.value_labels:
        return {}
    used = filter(None, table.cells[column].unique())
    return dict.fromkeys(used, "") | table.value_labels[column]


def _share_codes(
    first: dict[str, str], second: dict[str, str], role: str | None
) -> bool:
    """Tell whether two files code alike. Stata numbers each file's words afresh."""
    old, new = (
        {key(label): code for code, label in labels.items() if re.search(r"\w", label)}
        for labels in (first, second)
    )
    moved = any(old.get(word, code) != code for word, code in new.items())
    # A grade in one file must not be "Don't know" in the other.
    pairs = [
        (first[code], text) for code, text in second.items() if text and first.get(code)
    ]
    clash = any(
        len({not NO_ANSWER.search(key(text)) for text in pair}) > 1 for pair in pairs
    )
    return not moved and not (clash and role == "target")


def blank_missing(
    old: Table, new: Table, roles: Roles, missing: Option
) -> tuple[Table, Table, set[str]]:
    """Empty the cells with a code such as "-99" or "age=0". Return those for the grades."""
    codes: dict[str, set[str]] = {"": set()}  # by column, with "" for all
    for item in as_list(missing):
        name, _, code = str(item).partition("=")
        owners = old.matches(name) + new.matches(name) if code else []
        for owner in owners or [""]:
            codes.setdefault(owner, set()).add(key(code if owner else item))
    tables, no_grade = [], set()
    for table in [old] if old is new else [old, new]:
        cells = table.cells.copy(deep=False)
        for name, column in table.cells.items():
            role, names = roles.of.get(name), table.value_labels.get(name, {})
            own = codes.get(name, set()) | (
                codes[""] if role in (None, "target") else set()
            )
            own |= {key(names[code]) for code in own if code in names}
            if role == "target":
                no_grade |= own
            elif own:
                cells[name] = column.mask(_is_among(column, own), "")
        tables.append(replace(table, cells=cells))
    return tables[0], tables[-1], no_grade


def _is_among(column: pd.Series, codes: set[str]) -> pd.Series:
    # -99 may be written -99.0 or −99, and an exact match is far quicker than `key`.
    forms = {code + end for code in codes for end in ("", ".0", ",0", ".00", ",00")}
    short = column.where(column.str.len() <= max(map(len, forms)), "")
    return per_value(
        short,
        lambda v: v.str.lower().str.replace("−", "-").str.replace("’", "'").isin(forms),
    ).astype(bool)
