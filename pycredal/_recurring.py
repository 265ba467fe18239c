"""Training rows that recur, and are predicted from their own labels.

Equal rows are held out together, so the members are tuned for rows that they have never seen. Where
most rows are repeats, such as the visits to a few shops, new rows may well be these rows again, and
their labels then say more than any other row's. A second fit, which takes equal rows for separate
observations, learns that. It would be far too sure of any other row, so only its answers for the
training rows are kept.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pycredal._copies import row_keys
from pycredal._fields import MATRIX, Array, Maybe, Part, require
from pycredal._input import FeatureBlocks, Schema, Table, as_table_or_texts, encode_blocks
from pycredal._registry import stored
from pycredal.noise_aware._ridge import Floats


@stored(
    "recurring rows", {"keys": Array(1, "uint64"), "proba": MATRIX, "schema": Maybe(Part(Schema))}
)
@dataclass(frozen=True, eq=False)
class RecurringRows:
    """The probabilities of each distinct training row, under the hash of its features."""

    keys: NDArray[np.uint64]
    proba: Floats
    schema: Schema | None  # for members that get X as it came; else the model's is used

    def __post_init__(self) -> None:
        require(
            len(np.unique(self.keys)) == len(self.keys) == len(self.proba)
            and ((self.proba >= 0) & (self.proba <= 1)).all(),
            "the recurring rows do not fit their probabilities",
        )

    def encode(self, table: Table) -> FeatureBlocks:
        assert self.schema is not None
        with warnings.catch_warnings():  # what becomes of a new category is up to the members
            warnings.filterwarnings("ignore", "Unknown categories")
            return encode_blocks(as_table_or_texts(table), self.schema)

    def overrule(self, proba: Floats, blocks: FeatureBlocks) -> Floats:
        """Return `proba`, with the stored answer for each row that training saw."""
        places = pd.Index(self.keys).get_indexer(keys_of(blocks))
        proba[places >= 0] = self.proba[places[places >= 0]]
        return proba


def keys_of(blocks: FeatureBlocks) -> NDArray[np.uint64]:
    """TF-IDF is rounded first, since its last digits may differ on another machine."""
    text = None if blocks.text is None else blocks.text.astype(np.float32).astype(np.float64)
    rows = FeatureBlocks(blocks.other, text).joined()
    return row_keys(rows.values, rows.absent)
