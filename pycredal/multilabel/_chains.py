"""Classifier chains: each label is predicted from the features and the labels before it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from pycredal._fields import Array, Each, Part, require
from pycredal._input import check_integer
from pycredal._parallel import for_each_block, map_blocks, scheduling_of
from pycredal._registry import estimator
from pycredal._text import listed
from pycredal.multilabel._base import label_position
from pycredal.multilabel._chain import ForeignChain, TreeChain
from pycredal.multilabel._problems import check_training_data
from pycredal.multilabel._reduction import REDUCTION_FIELDS, Reduction, is_batched, learn_for_trees
from pycredal.tree._fitted import TIE


@estimator(
    {
        **REDUCTION_FIELDS,
        "orders": Array(2, "int32"),
        "chains": Each(Part(TreeChain, ForeignChain)),
    },
    wrappers={"chain": {"n_chains": 1}, "chains": {}},
)
class EnsembleOfChains(Reduction):
    """Average classifier chains; a label holds where its mean probability is above 1/2.

    In a chain, each label's classifier gets the earlier labels as further numeric features: the
    true ones in `fit`, and the predicted ones afterwards.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier; by default ``CredalC45Classifier()``.
    n_chains : int, default=10
        The number of chains; 1 is the plain classifier chain.
    order : sequence, optional
        Every label once, by position or name: the order of all chains. By default each chain has
        a random one.
    random_state : int or RandomState, optional
        Draws the orders.
    n_jobs : int, optional
        The number of threads; -1 uses all cores. It changes no result.
    progress : bool or "auto", default="auto"
        "auto" shows a bar on a terminal or in a notebook, once work has taken two seconds.

    Attributes
    ----------
    orders_ : ndarray of shape (n_chains, n_labels)
        The labels' positions in the order of each chain.
    classes_ : ndarray of shape (n_labels,)
        The numbers 0 to ``n_labels - 1``.
    label_names_ : ndarray of shape (n_labels,)
        The column names of `Y` if it was a data frame, and otherwise `classes_`.

    References
    ----------
    Read, Pfahringer, Holmes and Frank (2011), Classifier chains for multi-label classification,
    Machine Learning 85.

    Examples
    --------
    >>> X = [[x] for x in range(12)]
    >>> Y = [[x < 4, x < 8] for x in range(12)]
    >>> EnsembleOfChains(random_state=0).fit(X, Y).predict([[1], [6], [11]]).tolist()
    [[1, 1], [0, 1], [0, 0]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_chains: int = 10,
        order: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.estimator = estimator
        self.n_chains = n_chains
        self.order = order
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, Y: Any, sample_weight: Any = None) -> "EnsembleOfChains":
        """Fit the chains to the 0/1 matrix `Y`. Weights are counts of rows."""
        base, scheduling = self._base(), scheduling_of(self, "Fitting")
        table, targets = check_training_data(X, Y, sample_weight)
        orders = self._orders(targets.names)
        fit_chain: Any
        if is_batched(base):
            schema, rows = learn_for_trees(base, table, targets)
            fit_chain = partial(TreeChain.fit, base, rows, targets)
        else:
            schema, fit_chain = None, partial(ForeignChain.fit, base, table, targets)
        if is_batched(base) and self.order is not None:  # our trees draw nothing, so all are equal
            chains = map_blocks(fit_chain, [orders[0]], **scheduling) * len(orders)
        else:
            chains = map_blocks(fit_chain, list(orders), **scheduling)
        self._record(table, schema, targets.names)
        self.estimator_, self.orders_, self.chains_ = base, orders, chains
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the chains' mean probability of each label, in the order of `Y`'s columns."""
        rows = self._rows(X)
        n_rows = rows.shape[0] if self.schema_ is None else rows.n_rows
        sums = np.zeros((n_rows, len(self.classes_)))
        for_each_block(
            lambda chain: chain.predict_proba(rows),
            self.chains_,
            lambda _, probabilities: np.add(sums, probabilities, out=sums),
            **scheduling_of(self, "Predicting with"),
        )
        means = sums / len(self.chains_)
        means[np.abs(means - 0.5) <= TIE / 2] = 0.5  # or rounding would decide a tie
        return means

    def _orders(self, names: NDArray[Any]) -> NDArray[np.int32]:
        n_chains = check_integer("n_chains", self.n_chains, at_least=1)
        if self.order is None:
            rng = check_random_state(self.random_state)
            return np.array([rng.permutation(len(names)) for _ in range(n_chains)], dtype=np.int32)
        message = f"order must be None, or list each of the {len(names)} labels once; got "
        if isinstance(self.order, str) or not np.iterable(self.order):
            raise ValueError(f"{message}{self.order!r}.")
        try:
            order = [label_position(label, names) for label in self.order]
        except ValueError as error:
            raise ValueError(f"{message}{self.order!r}. {error}") from None
        if sorted(order) != list(range(len(names))):
            raise ValueError(f"{message}{self.order!r}.")
        return np.array([order] * n_chains, dtype=np.int32)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        orders = [chain.order for chain in self.chains_]
        require(orders and np.array_equal(orders, self.orders_), "the chains have other orders")
        for chain in self.chains_:
            require(np.array_equal(np.sort(chain.order), self.classes_), "a chain has other labels")
            chain.check_loaded(self.schema_)

    def _describe(self, names: list[str], depth: int | None) -> Iterator[str]:
        for number, order in enumerate(self.orders_, 1):
            yield f"Chain {number}: {listed(list(self.label_names_[order]), most=20)}"
