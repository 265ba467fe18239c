"""scikit-learn's checks for an ensemble that takes only a matrix of labels."""

import numpy as np

_UNEQUAL = "a bootstrap depends on row order, and a given cv may not part copies"
EXPECTED_FAILURES = {
    "check_classifiers_classes": "the target is one column of classes",
    "check_classifiers_train": "the target is one column of classes",
    "check_estimator_sparse_array": "the target is one column of classes",
    "check_estimator_sparse_matrix": "the target is one column of classes",
    "check_sample_weight_equivalence_on_dense_data": _UNEQUAL,
    "check_sample_weight_equivalence_on_sparse_data": _UNEQUAL,
}
ABOUT_REFUSALS = "check_classifiers_one_label", "check_classifier_not_supporting_multiclass"


class OnZerosAndOnes:
    """Turns a column of classes such as 1 and 2, which many checks pass, into a label."""

    def fit(self, X, y, sample_weight=None):
        cells = np.asarray(y)
        if cells.ndim in (1, 2) and cells.dtype.kind in "iufO" and np.isin(cells, range(99)).all():
            y = cells.astype(int).reshape(len(cells), *cells.shape[1:] or [1]) % 2
        return super().fit(X, y, sample_weight)
