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


def test_missing_turns_that_share_of_each_labels_ones_into_zeros():
    noisy = add_label_noise(LABELS, 0.3, 0, scheme="missing")
    assert (noisy <= LABELS).all()
    np.testing.assert_array_equal((LABELS - noisy).sum(axis=0), (3 * LABELS.sum(axis=0) + 5) // 10)
    np.testing.assert_array_equal(add_label_noise(LABELS, 0.3, 0, scheme=[[0, 0], [1, 0]]), noisy)
    y = np.array(["yes", "no"] * 10)
    answers = add_label_noise(y, 0.3, 0, scheme="missing")
    assert pd.crosstab(y, answers).to_numpy().tolist() == [
        [10, 0],
        [3, 7],
    ]


def test_pair_goes_by_the_sorted_classes_and_spares_an_odd_last_one():
    y = pd.Series(pd.Categorical(list("edcba") * 20, list("edcba")))
    counts = pd.crosstab(np.asarray(y), np.asarray(add_label_noise(y, 0.35, 0, scheme="pair")))
    expected = np.diag([13, 20, 13, 20, 20]) + np.diag([7, 0, 7, 0], k=1)
    np.testing.assert_array_equal(counts, expected)


def test_a_matrix_says_where_each_class_goes():
    y = np.repeat(["c", "b", "a"], 4000)
    matrix = pd.DataFrame([[0, 0.25, 0.75], [0, 0, 0], [1, 0, 0]], list("abc"), list("abc"))
    noisy = add_label_noise(y, 0.5, 0, scheme=matrix.to_numpy())
    shares = pd.crosstab(y, noisy, normalize="index").to_numpy()
    np.testing.assert_array_equal(shares.diagonal(), [0.5, 1, 0.5])
    np.testing.assert_allclose(shares, [[0.5, 0.125, 0.375], [0, 1, 0], [0.5, 0, 0.5]], atol=0.015)
    by_name = add_label_noise(y, 0.5, 0, scheme=matrix.loc[list("cab"), list("bca")])
    np.testing.assert_array_equal(by_name, noisy)
    less = add_label_noise(y, 0.1, 0, scheme=matrix)
    np.testing.assert_array_equal(noisy[less != y], less[less != y])


@pytest.mark.parametrize("dtype", [float, "Int8", "boolean"])
@pytest.mark.parametrize(("scheme", "n_changed"), [("independent", 8), ("weka", 8), ("missing", 4)])
def test_unknown_cells_stay_unknown_and_are_not_counted(dtype, scheme, n_changed):
    Y = pd.DataFrame({"a": [0, 1, None] * 20, "b": [None, 0, 1] * 20}).astype(dtype)
    noisy = add_label_noise(Y, 0.2, 0, scheme=scheme)
    assert noisy.dtypes.equals(Y.dtypes)
    assert noisy.isna().equals(Y.isna())
    assert (noisy.astype(float) - Y.astype(float)).abs().sum().tolist() == [n_changed] * 2
    array = add_label_noise(Y.astype(float).to_numpy(), 0.2, 0, scheme=scheme)
    np.testing.assert_array_equal(array, noisy.astype(float))


@pytest.mark.parametrize(
    ("y", "scheme", "message"),
    [
        (list("abc"), "missing", "labels or two classes"),
        (LABELS, "pair", "for labels, use"),
        (list("ab"), [[0.9, 0.1], [0.1, 0.9]], "zeros on its diagonal"),
        (list("ab"), [[0, np.nan], [1, 0]], "missing entry"),
        (list("ab"), [[0, 0.5], [1, 0]], "sums to 0.5"),
        (list("ab"), [[0, 1]], "square"),
        (list("abc"), [[0, 1], [1, 0]], "each of the 3 classes"),
        (list("ac"), pd.DataFrame([[0, 1], [1, 0]], list("ab"), list("ab")), "class 'c'"),
    ],
)
def test_a_scheme_that_does_not_suit_the_labels_is_refused(y, scheme, message):
    with pytest.raises(ValueError, match=message):
        add_label_noise(y, 0.1, scheme=scheme)


def test_without_a_seed_the_noise_follows_numpys():
    def draw(seed):
        np.random.seed(seed)  # noqa: NPY002
        return add_label_noise(LABELS, 0.2).tolist()

    assert draw(1) == draw(1) != draw(2)
