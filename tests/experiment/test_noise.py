import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pycredal.experiment import add_label_noise

LABELS = (np.random.default_rng(0).random((100, 6)) < 0.3).astype(int)


@pytest.mark.parametrize(
    ("n", "rate", "count"),
    [(100, 0.1, 10), (10, 0.05, 1), (50, 0.05, 3), (100, 0.145, 15), (9, 0.05, 0), (7, 1, 7)],
)
def test_each_label_loses_a_count_rounded_half_up(n, rate, count):
    flipped = add_label_noise(LABELS[:n], rate, 0) != LABELS[:n]
    assert flipped.sum(axis=0).tolist() == [count] * 6


def test_independent_noise_hits_other_rows_for_each_label_and_weka_the_same():
    twins = np.repeat(LABELS[:, :1], 2, axis=1)
    assert not np.array_equal(*add_label_noise(twins, 0.2, 0).T)
    assert np.array_equal(*add_label_noise(twins, 0.2, 0, scheme="weka").T)


def test_weka_noise_equals_its_definition():
    expected = LABELS.copy()
    order = np.random.default_rng(5).permutation(100)
    for label in range(6):
        for value in (0, 1):
            rows = [row for row in order if LABELS[row, label] == value]
            expected[rows[: (len(rows) + 5) // 10], label] = 1 - value
    np.testing.assert_array_equal(add_label_noise(LABELS, 0.1, 5, scheme="weka"), expected)


def test_classes_change_to_each_other_class_equally_often():
    y = np.repeat(["a", "b", "c"], [6000, 3000, 1000])
    noisy = add_label_noise(y, 0.5, 0)
    assert (noisy != y).sum() == 5000
    assert np.mean(noisy[(y == "a") & (noisy != y)] == "b") == pytest.approx(0.5, abs=0.04)
    changed = add_label_noise(y, 0.1, 0, scheme="weka") != y
    assert [changed[y == name].sum() for name in "abc"] == [600, 300, 100]


@pytest.mark.parametrize("scheme", ["independent", "weka"])
@pytest.mark.parametrize("y", [LABELS, np.arange(100) % 4])
def test_more_noise_includes_less(y, scheme):
    less, more = (add_label_noise(y, rate, 3, scheme=scheme) for rate in (0.05, 0.2))
    np.testing.assert_array_equal(more[less != y], less[less != y])


def test_the_container_is_kept_and_the_input_untouched():
    frame = pd.DataFrame(LABELS, index=range(100, 0, -1), columns=list("abcdef"))
    frame = frame.astype({"a": bool, "b": "Int8", "c": float})
    before, plain = frame.copy(), add_label_noise(LABELS, 0.1, 1)
    noisy = add_label_noise(frame, 0.1, 1)
    pd.testing.assert_frame_equal(frame, before)
    assert noisy.dtypes.equals(frame.dtypes)
    assert noisy.index.equals(frame.index)
    np.testing.assert_array_equal(noisy.astype(int), plain)

    matrix = add_label_noise(sparse.csc_array(LABELS), 0.1, 1)
    assert isinstance(matrix, sparse.csc_array)
    np.testing.assert_array_equal(matrix.toarray(), plain)

    series = pd.Series(pd.Categorical(list("xy") * 5, list("zyx")), range(5, 15), name="kind")
    swapped = pd.Series(pd.Categorical(list("yx") * 5, list("zyx")), range(5, 15), name="kind")
    pd.testing.assert_series_equal(add_label_noise(series, 1.0), swapped)


def test_one_column_stays_a_label():
    assert add_label_noise(np.zeros((10, 1), bool), 0.3, np.random.RandomState(0)).sum() == 3


@pytest.mark.parametrize(
    ("y", "rate", "scheme", "message"),
    [
        (LABELS, 10, "weka", "fraction"),
        (LABELS, float("nan"), "weka", "fraction"),
        (LABELS, 0.1, "Weka", "scheme"),
        (LABELS * 2, 0.1, "weka", "only 0 and 1"),
        (["a", None], 0.1, "weka", "missing"),
        (["a"] * 10, 0.5, "weka", "single class"),
    ],
)
def test_bad_input(y, rate, scheme, message):
    with pytest.raises(ValueError, match=message):
        add_label_noise(y, rate, scheme=scheme)
