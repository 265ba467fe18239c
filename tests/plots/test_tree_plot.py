from itertools import combinations

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

from pycredal import CredalC45Classifier
from pycredal.plots._tree import tree


def drawn(model, **options):
    figure = Figure(figsize=(12, 9))
    ax = figure.add_subplot()
    assert tree(model, ax=ax, **options) is ax
    FigureCanvasAgg(figure).draw()
    return ax


def test_a_large_tree_is_cut_to_what_stays_readable():
    model = CredalC45Classifier().fit(*load_digits(return_X_y=True))
    ax = drawn(model)
    assert 16 <= sum(" of " in text.get_text() for text in ax.texts) <= 32 < model.get_n_leaves()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert len(drawn(model, max_depth=1).texts) == 5


def test_names_are_not_read_as_formulas():
    name = r"$\no_such{$"
    model = CredalC45Classifier().fit(pd.DataFrame({name: range(10)}), [0] * 5 + [1] * 5)
    assert drawn(model).texts[0].get_text() == name
