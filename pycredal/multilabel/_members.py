"""The members of a bagged label ranking: growing them, and averaging their votes."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pycredal._core.tree_data import PreparedData, prepare
from pycredal._core.tree_growth import TreeOptions, grow_label_trees
from pycredal._core.tree_prediction import count_votes
from pycredal._core.tree_table import TableJoiner, TreeTable
from pycredal._fields import Part
from pycredal._input import Features
from pycredal._parallel import for_each_block, interruptible
from pycredal._registry import stored
from pycredal.multilabel._problems import Problems, Targets
from pycredal.tree._resampling import balanced_bootstrap, draw_seeds

_MOST_MASK_BYTES = 2**20  # of the trees' feature masks, at a time

# Of shape (2, n_rows, n_labels): each label's own vote, and its share of the votes of its pairs.
Votes = NDArray[np.float64]
# A member's seed, and how often it draws each row.
_Sample = tuple[int, NDArray[np.uint8]]


@dataclass(frozen=True)
class Recipe:
    """How to grow the members."""

    n_members: int
    group_size: int
    n_features: int  # that a tree may use
    options: TreeOptions


@stored(
    "member",
    {"label_trees": Part(TreeTable), "pair_trees": Part(TreeTable), "pairs": Part(Problems)},
)
@dataclass(frozen=True, eq=False)
class Member:
    """A tree for each label, and one for each of some pairs."""

    label_trees: TreeTable
    pair_trees: TreeTable
    pairs: Problems

    def __post_init__(self) -> None:
        expected = (self.label_trees, self.pairs.n_labels), (self.pair_trees, len(self.pairs))
        if (self.pairs.second < 0).any() or any(
            table.n_trees != count or table.n_classes != 2 for table, count in expected
        ):
            raise ValueError("A member needs a two-class tree for each label and for each pair.")

    @property
    def n_trees(self) -> int:
        return self.label_trees.n_trees + self.pair_trees.n_trees

    def votes(self, rows: Features, chosen: NDArray[np.intp] | None = None) -> Votes:
        """Return the votes for the `chosen` rows, or for all."""
        pairs, n_labels = self.pairs, self.pairs.n_labels

        def count(table: TreeTable, problems: Problems) -> NDArray[np.float64]:
            sides = n_labels, problems.first, problems.second
            return count_votes(table, rows.values, rows.absent, *sides, soft=True, rows=chosen)

        own = count(self.label_trees, Problems.of_labels(n_labels))
        n_rivals = np.bincount(np.concatenate([pairs.first, pairs.second]), minlength=n_labels)
        return np.stack([own, count(self.pair_trees, pairs) / np.maximum(n_rivals, 1)])


def mean_votes(
    members: list[Member], rows: Features, chosen: NDArray[np.intp] | None = None
) -> Votes:
    total = members[0].votes(rows, chosen)
    for member in members[1:]:
        total += member.votes(rows, chosen)
    return total / len(members)


def grow_members(
    recipe: Recipe, rows: Features, targets: Targets, random_state: Any, scheduling: dict[str, Any]
) -> tuple[list[Member], Votes, NDArray[np.bool_]]:
    """Return the members, the out-of-bag votes, and whether any member left each row out.

    A row that all members drew, as happens with fewer than three, gets the votes of all.
    """
    seed, *seeds = draw_seeds(random_state, 1 + recipe.n_members).tolist()
    weights = np.ones(rows.n_rows) if targets.weights is None else targets.weights
    draws = balanced_bootstrap(np.random.default_rng(seed), recipe.n_members, weights > 0)
    data = interruptible(lambda: prepare(rows.values, rows.n_categories, rows.absent))
    members: list[Member] = []
    votes, n_voters = np.zeros((2, rows.n_rows, targets.n_labels)), np.zeros(rows.n_rows)

    def collect(_: _Sample, grown: tuple[Member, NDArray[np.intp], Votes]) -> None:
        member, left_out, its_votes = grown
        members.append(member)
        votes[:, left_out] += its_votes
        n_voters[left_out] += 1

    grow = partial(_grow, recipe, data, rows, targets)
    for_each_block(grow, list(zip(seeds, draws, strict=True)), collect, **scheduling)
    votes /= np.maximum(n_voters, 1)[:, None]
    always_drawn = np.flatnonzero(n_voters == 0)
    votes[:, always_drawn] = interruptible(lambda: mean_votes(members, rows, always_drawn))
    return members, votes, n_voters > 0


def _grow(
    recipe: Recipe, data: PreparedData, rows: Features, targets: Targets, sample: _Sample
) -> tuple[Member, NDArray[np.intp], Votes]:
    seed, draws = sample
    rng = np.random.default_rng(seed)
    drawn = draws if targets.weights is None else draws * targets.weights
    pairs = _pairs_in_groups(rng.permutation(targets.n_labels), recipe.group_size)
    usable = (np.arange(data.n_columns) < recipe.n_features).view(np.uint8)

    def grow(problems: Problems) -> TreeTable:
        joiner = TableJoiner(2, data.n_categories)
        step = max(1, _MOST_MASK_BYTES // data.n_columns)
        for start in range(0, len(problems), step):
            block = problems[start : start + step]
            masks = rng.permuted(np.tile(usable, (len(block), 1)), axis=1)
            sides = targets.labels, block.first, block.second
            joiner.append(
                grow_label_trees(data, recipe.options, *sides, weights=drawn, features=masks)
            )
        return joiner.finish()

    member = Member(grow(Problems.of_labels(targets.n_labels)), grow(pairs), pairs)
    left_out = np.flatnonzero(drawn == 0)
    return member, left_out, member.votes(rows, left_out)


def _pairs_in_groups(labels: NDArray[np.integer], group_size: int) -> Problems:
    """Cut `labels` into the fewest near-equal groups, and return the pairs within them."""
    groups = np.array_split(labels.astype(np.int32), math.ceil(len(labels) / group_size))
    sides = [group[np.array(np.triu_indices(len(group), 1))] for group in groups]
    return Problems(len(labels), *np.concatenate(sides, axis=1))
