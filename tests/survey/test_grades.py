"""Reading the column of grades: its order, its values, and codes for no answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ordq import survey

INPUTS = Path(__file__).parents[1] / "inputs"
TRAIN, NEW = pd.read_csv(INPUTS / "train.csv"), pd.read_csv(INPUTS / "new.csv")
ORDER = "poor,fair,good,excellent"


def read(train=TRAIN, new=NEW, target="rating", order=ORDER, by="month", **options):
    return survey.read(train, new, target, order, by, **options)


@pytest.mark.parametrize("order", [None, "1,2,3,10", [1, 2, 3, 10]])
def test_numeric_labels_and_column_names_as_papermill_types_them(order):
    stars = TRAIN["rating"].map(
        {"poor": 1.0, "fair": 2.0, "good": 3.0, "excellent": 10.0}
    )
    train = TRAIN.assign(rating=stars).rename(columns={"rating": "2024"})
    data = read(train, NEW.rename(columns={"month": "1.10"}), 2024, order, 1.1)
    np.testing.assert_array_equal(data.y.codes, read().y.codes)
    assert list(map(str, data.y.categories)) == ["1", "2", "3", "10"]


def test_none_can_be_a_class():
    train = TRAIN.replace({"poor": "None"})
    assert len(read(train, order="none,fair,good,excellent").y) == 120


CODES = read().y.codes


def relabelled(*names):
    return TRAIN.assign(rating=np.array(names, dtype=object)[CODES])


@pytest.mark.parametrize(
    "names",
    [
        ["1 - Very bad", "2 - Bad", "3 - Good", "4 - Very good"],
        ["1 star", "2 stars", "4 stars", "10 stars"],
        ["Very bad (1)", "Bad (2)", "Good (3)", "Very good (5)"],
        ["1 = never", "2", "3", "4 = always"],
        ["-2: against", "-1: doubtful", "+1: open", "+2: for"],
        ["Level 1", "Level 2", "Level 3", "Level 4"],
        ["★", "★★", "★★★", "★★★★"],
        ["0-4", "5-9", "10-19", "20+"],
        [0, 1, 3, 5],
        [3, 5, 7, 9],
        [-1, 0, 1, 2],
        [6, 7, 8, 9],
    ],
    ids=lambda names: str(names[0]),
)
def test_labels_are_ordered_by_their_numbers(names):
    y = read(relabelled(*names), order=None).y
    assert list(y.categories) == names
    np.testing.assert_array_equal(y.codes, CODES)


@pytest.mark.parametrize("order", ["1,2,3,4", "bad,so-so,good,great"])
def test_an_order_may_give_the_numbers_or_the_words(order):
    train = relabelled("1 - Bad", "2 - So-so", "3 - Good", "4 - Great")
    np.testing.assert_array_equal(read(train, order=order).y.codes, CODES)


@pytest.mark.parametrize(
    "code", [-99, 99, 999, -9, -1, 98, 9, 8, 77, "Don’t know", "5 - Refused", "None"]
)
@pytest.mark.parametrize("order", [None, "1,2,3,4"])
def test_a_code_for_no_answer_is_never_a_grade(code, order):
    train = relabelled(1, 2, 3, 4)
    train.loc[:9, "rating"] = code
    with pytest.raises(ValueError, match=f"(?s){code}.*`missing`"):
        read(train, order=order)
    data = read(train, order=order, missing=str(code))
    np.testing.assert_array_equal(data.y.codes, CODES[10:])
    assert f"'{code}' (10)" in data.notes[0]


def test_a_class_called_none_is_never_dropped():
    train = relabelled("none", "mild", "moderate", "severe")
    with pytest.raises(ValueError) as caught:
        read(train, order=None)
    assert all(repr(name) in str(caught.value) for name in train["rating"])
    with pytest.raises(ValueError, match="'none' in 'rating' is not in the order"):
        read(train, order="mild,moderate,severe")


def test_numbers_with_other_units_give_no_order():
    with pytest.raises(ValueError, match="no order of their own"):
        read(relabelled("12 hours", "2 days", "1 week", "6 months"), order=None)


@pytest.mark.parametrize(
    ("names", "order", "values"),
    [
        ([0, 1, 2, 3], "0,1,2,3", [0, 1, 2, 3]),
        ([-2, -1, 1, 2], "-2,-1,0,+1,+2", [-2, -1, 0, 1, 2]),
        ([0, 25, 50, 100], "0,25,50,100", [0, 25, 50, 100]),
        (["0 - None", "1 - Mild", "2 - Bad", "4 - Worst"], None, [0, 1, 2, 4]),
        (["A (0)", "B (1)", "D (3)", "E (4)"], "a,b,c,d,e", [0, 1, 2, 3, 4]),
        (["0", "1", "2", "3+"], None, [0, 1, 2, 3]),
        (["0-4", "5-9", "10-19", "20+"], None, [1, 2, 3, 4]),
        (["1 day", "3 weeks", "6 months", "9 years"], "1,3,6,9", [1, 3, 6, 9]),
        ([4, 3, 2, 1], "4,3,2,1", [1, 2, 3, 4]),
    ],
)
def test_grades_are_worth_their_own_numbers(names, order, values):
    assert read(relabelled(*names), order=order).values.tolist() == values


def test_a_grade_that_nobody_chose_stays():
    data = read(order="awful," + ORDER)
    np.testing.assert_array_equal(data.y.codes, CODES + 1)
    assert "No labelled row has awful" in data.notes[2]


@pytest.fixture(params=[pyreadstat.write_sav, pyreadstat.write_dta])
def coded(request, tmp_path):
    def save(frame, **labels):
        path = tmp_path / f"table{len(list(tmp_path.iterdir()))}"
        request.param(frame, str(path), variable_value_labels=labels)
        return path

    return save


GRADED = TRAIN.assign(rating=CODES.astype(int) + 1)
WORDS = dict(enumerate(ORDER.split(","), start=1))


@pytest.mark.parametrize(
    ("labels", "scale"),
    [
        (WORDS, ORDER),
        (WORDS | {0: "awful", 8: "Don't know", 99: "Ikke svar"}, "awful," + ORDER),
        ({1: "bad", 4: "good"}, "1 - bad,2,3,4 - good"),
        ({1: "bad", 2: "-", 3: "-", 4: "good"}, "1 - bad,2,3,4 - good"),
        ({1: "lo", 2: "lo", 3: "hi", 4: "hi"}, "1 - lo,2 - lo,3 - hi,4 - hi"),
    ],
)
def test_the_codes_decide_the_scale(coded, labels, scale):
    file = coded(GRADED, rating=labels)
    data = read(file, GRADED, order=None)
    assert list(data.y.categories) == scale.split(",")
    np.testing.assert_array_equal(data.values[data.y.codes], GRADED["rating"])
    np.testing.assert_array_equal(data.labels.codes, data.y.codes)
    np.testing.assert_array_equal(read(file, order="1,2,3,4").y.codes, CODES)


@pytest.mark.parametrize("labels", [{5: "Don't know"}, WORDS | {9: "Ikke svar"}])
def test_a_labelled_code_for_no_answer_is_no_grade(coded, labels):
    code = max(labels)
    train = GRADED.assign(rating=GRADED["rating"].mask(GRADED.index < 9, code))
    file = coded(train, rating=labels)
    with pytest.raises(ValueError, match="`missing`"):
        read(file, order=None)
    for missing in (code, labels[code]):
        y = read(file, order=None, missing=missing).y
        assert len(y.categories) == 4 and list(y.codes) == list(CODES[9:])


def test_codes_that_the_file_calls_missing_are_off_the_scale(tmp_path):
    for write, code, option in [
        (pyreadstat.write_sav, 5, "missing_ranges"),
        (pyreadstat.write_dta, "a", "missing_user_values"),
    ]:
        options = {option: {"rating": [code]}}
        labels = {"rating": WORDS | {code: "ikke svar"}}
        write(GRADED, str(tmp_path / "a"), variable_value_labels=labels, **options)
        assert list(read(tmp_path / "a", order=None).y.categories) == ORDER.split(",")


def test_labels_that_differ_between_files_only_name_the_codes(coded):
    table = GRADED.assign(shop=1 + GRADED.index % 3, plan=1 + GRADED.index % 2)
    train = coded(table, rating=WORDS, shop={1: "N", 2: "S"}, plan={1: "x", 2: "y"})
    other = {"rating": {1: "schlecht"}, "plan": {1: "eins", 2: "zwei"}}
    new = coded(table, shop={1: "Other", 2: "Other", 3: "Ost"}, **other)
    data = read(train, new, order=None, by="shop")
    assert list(data.groups.categories) == ["1 - Other", "2 - Other", "3 - Ost"]
    assert list(data.train_groups) == list(data.groups)
    assert list(data.labels) == list(data.y) == list(TRAIN["rating"])
    pd.testing.assert_frame_equal(data.X, data.X_new)


def test_words_that_each_file_numbered_for_itself_are_matched_as_words(tmp_path):
    new = NEW[NEW["channel"] != "café"]
    words = dict.fromkeys(["channel", "month"], "category")
    TRAIN.astype(words | {"rating": "category"}).to_stata(tmp_path / "a", version=118)
    new.astype(words).to_stata(tmp_path / "b", version=118)
    data = read(tmp_path / "a", tmp_path / "b")
    assert list(data.X_new["channel"]) == list(new["channel"])
    with pytest.raises(ValueError, match="no order of their own"):
        read(tmp_path / "a", order=None)


@pytest.mark.parametrize(
    "form", ['[{"rating": %d}]', '[{"number":%d,"max":5}]', '{"choices": ["%d - x"]}']
)
def test_label_studio_ratings_are_unwrapped(form):
    y = read(relabelled(*(form % n for n in range(1, 5))), order=None).y
    np.testing.assert_array_equal(y.codes, CODES)
