import numpy as np
import pytest
from twins.made_up_results import made_up

from pycredal import plots

Figure = pytest.importorskip("matplotlib.figure").Figure

MEANS = np.outer(np.linspace(0.5, 1, 6), [0.7, 0.9, 0.8, 0.6])


@pytest.fixture
def ax():
    return Figure().subplots()


def test_noise_curves_average_the_datasets_that_all_finished(ax):
    results = made_up(MEANS, noise=[0.1, 0], failed=[("set0", "b", 0)])
    assert plots.noise_curves(results, ax=ax) is ax
    for line, mean in zip(ax.lines, MEANS[1:].mean(axis=0), strict=True):
        np.testing.assert_allclose(line.get_xydata(), [[0, mean], [0.1, mean - 0.1]])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list("abcd")


def test_boxes_span_the_quartiles_of_the_folds(ax):
    assert plots.boxplot(made_up(MEANS), "log_loss", dataset="set5", ax=ax) is ax
    spans = [patch.get_path().get_extents().intervaly for patch in ax.patches]
    np.testing.assert_allclose(spans, 1 - MEANS[5, :, None] + [-0.005, 0.005])
    assert [label.get_text() for label in ax.get_xticklabels()] == list("abcd")


def test_a_learner_without_a_mean_has_no_box(ax):
    plots.boxplot(made_up(MEANS, failed=[("set5", "b", 0)]), dataset="set5", ax=ax)
    is_drawn = [np.isfinite(patch.get_path().vertices).all() for patch in ax.patches]
    assert is_drawn == [True, False, True, True]


def test_the_diagram_shows_friedmans_ranks_and_nemenyis_groups(ax):
    assert plots.critical_difference(made_up(MEANS), "log_loss", ax=ax) is ax
    texts = [text.get_text() for text in ax.texts]
    assert texts[-5:] == ["CD = 1.91", "b (1.00)", "c (2.00)", "a (3.00)", "d (4.00)"]
    bars = [line.get_xdata().tolist() for line in ax.lines if line.get_linewidth() > 2]
    assert bars == [[1, 2], [2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("means", "failed", "line"),
    [
        (MEANS, [], "6 data sets, Friedman's p: <0.001"),
        (MEANS[:3], [], "3 data sets, Friedman's p: <0.001 (rough)"),
        (MEANS[:, :2], [], "6 data sets, Wilcoxon's p: 0.031"),
        (
            MEANS[:, :2],
            [("set0", "a", 0)],
            "5 of 6 data sets, Wilcoxon's p: 0.062 (not significant)",
        ),
    ],
)
def test_the_diagram_says_what_its_test_rests_on(ax, means, failed, line):
    title = plots.critical_difference(made_up(means, failed=failed), ax=ax).get_title()
    assert title.replace("\n", ", ") == f"accuracy, no noise, {line}"


def test_bad_input(ax):
    with pytest.raises(TypeError, match="compare"):
        plots.boxplot(MEANS, ax=ax)
    with pytest.raises(ValueError, match="set0, set1"):
        plots.noise_curves(made_up(MEANS), dataset="iris", ax=ax)
