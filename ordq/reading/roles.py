"""Settle what each column that the options name is for."""

import re
from dataclasses import dataclass

from ordq.reading.options import Option, as_pairs, find_columns, is_unset
from ordq.tables import InputError, Table

#: The kinds of column that become features.
FEATURES = ("number", "category", "text")
_GROUP_KINDS = ("category", "version", "day-first", "month-first", "from-MONTH")
_ROLES = {
    "target": "target",
    "predicted": "model's label",
    "probabilities": "probability",
    "by": "group",
    "weight": "weight",
    "cluster": "cluster",
}


@dataclass(frozen=True)
class Roles:
    """The columns that each option names, and the kinds that the user has set."""

    columns: dict[str, list[str]]
    #: Every such column's role, under its name in either table.
    of: dict[str, str]
    kinds: dict[str, str]
    time: str | None


def find_roles(
    old: Table,
    new: Table,
    kinds: Option,
    time: Option,
    drop: Option,
    graded: bool = False,
    **named: Option,
) -> Roles:
    """Find the columns of the options in _ROLES, and refuse a column with two roles.

    Only `graded` data may have several targets.
    """
    if is_unset(named["target"]):
        raise InputError(
            f"Set `target` to the column of labels: one of {list(old.cells)}."
        )
    if not (is_unset(named.get("predicted")) or is_unset(named.get("probabilities"))):
        raise InputError("Set `predicted` or `probabilities`, not both.")
    columns: dict[str, list[str]] = {}
    for option in _ROLES:
        table = new if option in ("by", "weight", "cluster") else old
        found = map(table.find, find_columns(named.get(option), table))
        columns[option] = list(dict.fromkeys(found))
        is_single = option == "weight" or (option == "target" and not graded)
        if is_single and len(columns[option]) > 1:
            raise InputError(f"`{option}` takes one column, not {columns[option]}.")
    options: dict[str, str] = {}
    for option, names in (columns | {"drop": find_columns(drop, old, new)}).items():
        for name in [n for x in names for n in old.matches(x) + new.matches(x)]:
            earlier = options.setdefault(name, option)
            # Groups may be whole clusters, as when schools are compared over the years.
            if earlier != option and (earlier, option) != ("by", "cluster"):
                raise InputError(
                    f"`{option}` and `{earlier}` name the same column, {name!r}. "
                    "Choose another."
                )
    roles = {name: _ROLES.get(option, "dropped") for name, option in options.items()}
    time = None if is_unset(time) else new.find(time)
    if time and time not in columns["by"]:
        raise InputError(f"`time` names {time!r}, so add that column to `by` too.")
    return Roles(columns, roles, _kinds(kinds, old, new, roles), time)


def _kinds(
    given: Option, old: Table, new: Table, roles: dict[str, str]
) -> dict[str, str]:
    kinds = {}
    for name, kind in as_pairs(given, "kinds").items():
        is_group = new.has(name) and roles.get(new.find(name)) == "group"
        name, kind = (new if is_group else old).find(name), str(kind).lower()
        allowed = _GROUP_KINDS if is_group else FEATURES
        if name in roles and not is_group:
            raise InputError(
                f"`kinds` names {name!r}, which is no feature: it is marked as "
                f"{roles[name]!r}. Leave it out of `kinds`."
            )
        if re.sub("^from-.+", "from-MONTH", kind) not in allowed:
            raise InputError(
                f"`kinds` makes {name!r} a {kind!r}. Choose from {', '.join(allowed)}, "
                "or leave a column out with `drop`."
            )
        kinds[name] = kind
    return kinds
