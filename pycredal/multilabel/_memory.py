"""Refusing a ranking that cannot fit in memory, before any work is done."""

import os
import sys
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# What a pair needs at the least: a tree of one split with its indices, or a Python estimator.
_TREE_BYTES, _FOREIGN_BYTES = 100, 1000


def check_pairs_fit(n_labels: int, is_batched: bool) -> None:
    """Raise if the classifiers of all pairs cannot be held, however small they turn out."""
    n_pairs = n_labels * (n_labels - 1) // 2
    needed = n_pairs * (_TREE_BYTES if is_batched else _FOREIGN_BYTES)
    if needed > 1e7 and needed > (limit := _memory_limit()):
        raise ValueError(
            f"Y's {n_labels:,} labels make {n_pairs:,} pairs, whose classifiers need at least "
            f"{needed / 1e9:,.1f} GB of memory, and there are {limit / 1e9:,.1f} GB. Use "
            "BaggedLabelRanking or BinaryRelevance, which grow linearly with the labels, or keep "
            "fewer labels."
        )


def _memory_limit() -> int:
    """Return the least of the machine's, the container's and the process's memory, in bytes."""
    if sys.platform == "win32":
        return 2**38  # the standard library cannot tell; few Windows machines have more
    import resource

    limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    for path in map(Path, _CONTAINER_LIMITS):
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
