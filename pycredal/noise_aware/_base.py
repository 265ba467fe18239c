"""What the two noise-aware classifiers share: fitting the members, and asking them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags, get_tags

from pycredal._fields import FLAG, MATRIX, Field, Maybe, Part
from pycredal._held_out import fold_numbers
from pycredal._input import (
    Features,
    Schema,
    Table,
    as_foreign_table,
    as_table_or_texts,
    check_columns,
    check_weights,
    encode_blocks,
    learn_blocks,
    take_rows,
)
from pycredal._memory import row_blocks
from pycredal._parallel import interruptible, map_blocks, scheduling_of
from pycredal._registry import Fields
from pycredal._seeds import draw_seed, seeded
from pycredal.noise_aware._given_members import (
    GivenMembers,
    check_estimators,
    fit_given_members,
    hold_out_given_members,
)
from pycredal.noise_aware._kernels import MAX_LANDMARKS
from pycredal.noise_aware._members import BuiltInMembers, fit_members
from pycredal.noise_aware._ridge import Floats
from pycredal.noise_aware._sample import Sample, draw_sample
from pycredal.noise_aware._targets import Targets

Members = BuiltInMembers | GivenMembers

MEMBER_FIELDS: Fields = {
    "columns": Field(Maybe(Part(Schema)), "schema_"),
    "members": Part(BuiltInMembers, GivenMembers),
    "oob_proba": MATRIX,
    "has_skill": Field(FLAG, "_has_skill"),
}

NO_SKILL = (
    "The model has no skill: on held-out rows it predicts the labels no better than their "
    "frequencies do. Nothing can then be said of wrong labels."
)


class Training(NamedTuple):
    """The fitted members, and what the second stage learns from."""

    schema: Schema | None
    members: Members
    sample: Sample
    targets: Targets  # of the sample
    held_out: Floats  # (n_members, n_observations, k)
    uncounted: Floats  # the members' scores for the rows of weight 0
    seed: int

    def by_row(self, held_out: Floats, second_stage: Callable[[Floats], Floats]) -> Floats:
        """Return the observations' probabilities as those of X's rows."""
        proba = held_out[self.sample.positions]
        if self.uncounted.size:
            proba[self.sample.positions < 0] = second_stage(self.uncounted)
        return proba


class NoiseAware:
    """A subclass adds the second stage."""

    estimators: Any
    cv: Any
    categorical_features: Any
    text_features: Any
    random_state: Any
    schema_: Schema | None
    members_: Members
    _has_skill: bool

    def _as_table(self, X: Any) -> Table:
        if self.estimators is None:
            return as_table_or_texts(X)
        table = as_foreign_table(X)
        return table.tocsr() if sparse.issparse(table) else table

    def _train(self, table: Table, targets: Targets, sample_weight: Any, groups: Any) -> Training:
        scheduling, seed = scheduling_of(self, "Fitting"), draw_seed(self.random_state)
        weights = check_weights(sample_weight, table.shape[0])
        if self.estimators is None:
            settings = {"text_features": self.text_features, "by_order": True, "grams": True}
            schema, blocks = learn_blocks(table, self.categorical_features, weights, **settings)
            features: Features | None = blocks.joined()
        else:
            estimators = [seeded(each, seed) for each in self._given_estimators()]
            schema, features = None, comparable_rows(table, weights)
        sample = draw_sample(table, features, targets, weights, groups, self.cv, seed)
        targets, unused = targets.rows(sample.rows), np.flatnonzero(sample.positions < 0)

        members: Members
        if self.estimators is None:
            members, held_out = fit_members(blocks, targets, sample, seed, scheduling)
            rest: Any = blocks.rows(unused)
        else:
            counts = None if weights is None else sample.weights
            task = estimators, table, targets, sample, counts, scheduling
            members, rest = fit_given_members(*task), take_rows(table, unused)
            held_out = hold_out_given_members(*task)
            held_out = targets.without_leak(held_out, sample.weights, fold_numbers(sample.folds))
        uncounted = interruptible(lambda: members.scores(rest)) if unused.size else np.empty(0)
        return Training(schema, members, sample, targets, held_out, uncounted, seed)

    def _given_estimators(self) -> list[Any]:
        for name, default in ("categorical_features", "from_dtype"), ("text_features", "auto"):
            if not isinstance(value := getattr(self, name), str) or value != default:
                raise ValueError(
                    f"{name} is for the built-in members; your estimators get X as it came. Leave "
                    f"it at {default!r}, and encode the columns in a pipeline, as one_hot does."
                )
        return check_estimators(self.estimators)

    def _predict(self, X: Any, second_stage: Callable[[Floats], Floats]) -> Floats:
        """The blocks do not depend on `n_jobs`, so neither does the rounding."""
        scheduling, members = scheduling_of(self, "Predicting with"), self.members_
        table = as_foreign_table(X) if self.schema_ is None else as_table_or_texts(X)
        check_columns(self, table)
        if isinstance(members, GivenMembers):
            return second_stage(members.scores(table))
        assert self.schema_ is not None
        blocks = encode_blocks(table, self.schema_)

        def predict(block: slice) -> Floats:
            return second_stage(members.scores(blocks.rows(block)))

        parts = row_blocks(table.shape[0], MAX_LANDMARKS)
        return np.concatenate(map_blocks(predict, parts, **scheduling))

    def _with_input_tags(self, tags: Tags) -> Tags:
        given = self.estimators if isinstance(self.estimators, list | tuple) else []
        inputs = [get_tags(each).input_tags for each in given if hasattr(each, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(each.allow_nan for each in inputs)
        tags.input_tags.sparse = all(each.sparse for each in inputs)
        return tags

    def _describe_members(self) -> Iterator[str]:
        yield f"Members: {', '.join(self.members_.names)}."
        if not self._has_skill:
            yield NO_SKILL


def comparable_rows(table: Table, weights: NDArray[np.float64] | None = None) -> Features | None:
    """Return features in which to look for copies, or None if the table has none that we read."""
    try:
        blocks = learn_blocks(as_table_or_texts(table), weights=weights, text_features="auto")[1]
    except (TypeError, ValueError):
        return None
    return blocks.joined()
