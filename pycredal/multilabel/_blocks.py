"""Cutting trees to grow, or rows to predict, into blocks for the workers."""

import math
from itertools import pairwise

from pycredal._parallel import n_workers

# Costs are in steps, such as one value visited or one row sent down one tree. A long block keeps
# the progress bar moving and its results small; a short one still outweighs its scheduling.
_LONG_BLOCK, SHORT_BLOCK = 20_000_000, 300_000
_BLOCKS_PER_WORKER = 12  # so that workers finish together although blocks differ


def split_work(n_items: int, cost_each: float, n_jobs: int | None) -> list[slice]:
    """Return consecutive blocks of near-equal length that cover `n_items`."""
    cost = n_items * cost_each
    n_blocks = math.ceil(cost / _LONG_BLOCK)
    if (workers := n_workers(n_jobs)) > 1:
        n_blocks = max(n_blocks, min(_BLOCKS_PER_WORKER * workers, int(cost / SHORT_BLOCK)))
    n_blocks = max(1, min(n_blocks, n_items))
    ends = [n_items * block // n_blocks for block in range(n_blocks + 1)]
    return [slice(start, stop) for start, stop in pairwise(ends) if stop > start]
