"""Find the time among the groups' columns, and never guess where a year begins."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ordq import times
from ordq.reading.roles import Roles
from ordq.tables import InputError
from ordq.tables.cells import plain

#: The words for a step of time, in a column's name or before a number.
STEPS = {
    "year": "year|yr|fy|jahr|ann[ée]e|año",
    "quarter": "quarter|qtr|quartal|trimestre",
    "month": "month|monat|mois|mes",
    "week": "week|wk|kw|woche|semaine|semana",
    **{word: word for word in ("day", "wave", "round", "period", "semester", "season")},
}
_CYCLES = {"quarter": (4,), "month": (12,), "week": (52, 53), "day": (28, 29, 30, 31)}
_DAY_FIRST = {"day-first": True, "month-first": False}
_NUMBERED = re.compile(r"(?:([^\W\d_]+)[ _-]?)?(-?\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class Clock:
    """The time of each value that has one: a Period, or else a number of `unit`."""

    times: dict
    unit: str = "step"
    #: After how many units they come round again, as months with no year do.
    cycle: int | None = None
    #: The times in the order of the file's value labels or categories, if it has such.
    declared: tuple = ()


def unit_in(text: str) -> str | None:
    """Return the smallest step of time that a name such as "week of year" mentions."""
    found = [
        u for u in STEPS if re.search(rf"\b({STEPS[u]})\b", text.replace("_", " "))
    ]
    return found[-1] if found else None


def find_clock(values: list[str], name: str, kind: str, told: bool) -> Clock | None:
    """Read a column's values as dates or as numbered steps, if most of them are."""
    return _dates(values, name, kind, told) or _steps(values, name, told)


def _dates(values: list[str], name: str, kind: str, told: bool) -> Clock | None:
    periods, ambiguous = times.parse_all(values, _DAY_FIRST.get(kind))
    dates = {value: period for value, period in zip(values, periods) if period}
    if not dates or (len(dates) < 2 / 3 * len(values) and kind not in _DAY_FIRST):
        return None
    if not (
        told or kind or unit_in(name) or re.search("dat[eua]|time|when|fecha", name)
    ):
        recent = [1900 <= p.year <= pd.Timestamp.now().year + 1 for p in dates.values()]
        if all(map(str.isdecimal, values)) and sum(recent) < len(values):
            return None  # store 2041 is no year
        unpadded = all(re.fullmatch(r"([1-9]\d?\.){2}\d\d", value) for value in values)
        if unpadded and re.search(r"\b\d\.", " ".join(values)):
            raise InputError(
                f"Values such as {values[0]!r} in {name!r} may be dates or versions. Set "
                f"`kinds` to {name}=day-first or {name}=version."
            )
    if ambiguous:
        example = next(v for v in dates if times.parse(v) != times.parse(v, False))
        raise InputError(
            f"Dates such as {example!r} in {name!r} may have the day or the month first, "
            f"and their order depends on it. Set `kinds` to {name}=day-first or "
            f"{name}=month-first."
        )
    if dated := {
        v: period for v, period in dates.items() if period.year > times.NO_YEAR
    }:
        return Clock(dated)
    frequencies = "".join({period.freqstr[0] for period in dates.values()})
    if (unit := times.UNITS.get(frequencies, "day")) == "day":
        return Clock({v: period.day_of_year for v, period in dates.items()}, unit, 366)
    return Clock(
        {v: getattr(p, unit) for v, p in dates.items()}, unit, _CYCLES[unit][0]
    )


def _steps(values: list[str], name: str, told: bool) -> Clock | None:
    steps = {value: found for value in values if (found := _NUMBERED.fullmatch(value))}
    words = {step[1] or "" for step in steps.values()}
    unit = unit_in(" ".join(words)) or unit_in(name)
    if len(steps) < 2 / 3 * len(values) or len(words) != 1 or not (unit or told):
        return None
    numbers = {value: float(step[2]) for value, step in steps.items()}
    first, last = min(numbers.values()), max(numbers.values())
    # Steps under another name that end at 12 or 52 may still be months or weeks.
    cycles = _CYCLES.get(unit or "", {last} & {12, 52, 53})
    cycle = min((int(n) for n in cycles if n >= last and first >= 1), default=None)
    return Clock(numbers, unit or "step", cycle)


@dataclass(frozen=True, eq=False)
class Time:
    """Each group's time, and the `by` columns that it comes from."""

    columns: tuple[str, ...]
    values: pd.Series
    unit: str
    #: What to ask, if the file leaves the order open.
    question: str = ""


def find_time(
    parts: pd.DataFrame, clocks: dict[str, Clock], roles: Roles, rows: np.ndarray
) -> Time | None:
    """Return the groups' time. `rows` has the place in `parts` of each new row's group."""
    moments = {name: parts[name].map(clock.times) for name, clock in clocks.items()}
    year = next(
        (name for name in clocks if moments[name].dtype == "period[Y-DEC]"), None
    )
    within = [
        n
        for n in clocks
        if clocks[n].cycle and clocks[n].unit in ("quarter", "month", "week")
    ]
    if year and within and roles.time in (None, year, within[-1]):
        name = within[-1]
    else:
        varying = (name for name in clocks if moments[name].nunique() > 1)
        year, name = None, roles.time or next(varying, "")
    if not name:
        return None
    values, clock, question = moments[name], clocks[name], ""
    fiscal = year and re.search(
        "fisc|financ|fy|school|acad", f"{year} {parts[year].iloc[0]}".lower()
    )
    if clock.cycle and (
        not year or name in roles.kinds or (fiscal and clock.unit == "month")
    ):
        values, question = _unwrap(values, rows, clock, name, roles, not year)
    if year:
        # Months past 12 are those of a fiscal year that has run into the next.
        later, part = divmod(values - 1, clock.cycle)
        texts = zip(moments[year].dt.year + later, part + 1)
        values = pd.Series(
            [times.parse(f"{y:.0f} {clock.unit} {p:.0f}") for y, p in texts],
            parts.index,
        )
    elif values.dtype in (object, "period[s]"):  # days among months, or times of day
        values = pd.to_datetime(values.map(lambda t: t.start_time, na_action="ignore"))
    return Time(
        tuple(n for n in parts if n in (year, name)), values, clock.unit, question
    )


def _unwrap(
    positions: pd.Series,
    rows: np.ndarray,
    clock: Clock,
    name: str,
    roles: Roles,
    alone: bool,
) -> tuple[pd.Series, str]:
    """Count on over the new year, so that months 11, 12, 1 become 11, 12, 13."""
    cycle, kind = clock.cycle or 0, roles.kinds.get(name, "")
    new = positions.iloc[rows].dropna().to_numpy()
    if not len(new):
        return positions, ""
    start, sure = _start(new, cycle, told=name == roles.time)
    if (
        len(clock.declared) > 2
        and np.sum(np.diff(clock.declared) < 0) == 1
        and clock.declared[-1] < clock.declared[0]
    ):
        start, sure = clock.declared[0], True
    first = next(value for value, t in clock.times.items() if t == start)
    if kind.startswith("from-"):
        word = kind.removeprefix("from-")
        named = {plain(value): t for value, t in clock.times.items()}
        spelt = _steps([word], clock.unit, True) or _dates([word], clock.unit, "", True)
        given = named.get(word, spelt.times[word] if spelt else None)
        if not isinstance(given, int | float):
            raise InputError(
                f"`kinds` needs a {clock.unit}, as in {name}=from-{first}."
            )
        start, sure = given, True
    question = (
        f"{name}: these have no year, and the rows do not show which comes first, so no "
        f"trend can be given. Name the first in `kinds`, as in {name}=from-{first}, or add "
        "a column of years to `by`."
    )
    if not sure and name == roles.time:
        raise InputError(question)
    counted = positions + cycle * (positions < start)
    if alone and not kind:  # what only the labelled rows have is taken to be past
        counted -= cycle * (counted > counted.iloc[rows].max())
    return counted, "" if sure else question


def _start(positions: np.ndarray, cycle: int, told: bool) -> tuple[float, bool]:
    """Return the likeliest first position in a cycle, and whether it is beyond doubt."""
    values, ranks = np.unique(positions, return_inverse=True)
    gaps = (values - np.roll(values, 1) - 1) % cycle + 1
    after_longest_gap = np.flatnonzero(gaps == gaps.max())
    shown = _shown_start(ranks, len(values))
    if (gaps > 1).sum() == 1:  # an unbroken run, but 1, 2, 11, 12 may be of one year
        start = after_longest_gap[0]
        return values[start], start in (0, shown)
    # Two values may come newest first.
    if shown is None or (len(values) == 2 and shown not in (0, *after_longest_gap)):
        return values[0], after_longest_gap[0] == 0 and (
            told or len(after_longest_gap) == 1
        )
    sure = shown in (0, *after_longest_gap)
    return values[shown if sure else 0], sure


def _shown_start(ranks: np.ndarray, n: int) -> int | None:
    """Return the earliest of n ranks if the rows run through them, oldest or newest first."""
    for rows in (ranks, ranks[::-1]):
        steps = np.diff(rows)[np.diff(rows) != 0] % n
        in_step = len(steps) and np.mean(steps == 1) > 0.8
        # Any rows at all alternate between two values.
        if in_step and (rows[0] - rows[-1]) % n == 1 and (n > 2 or len(steps) == 1):
            return int(rows[0])
    return None
