"""The data sets of a run: always the built-in ones, and with PYCREDAL_DATA the papers'."""

import os
from dataclasses import dataclass

_BUILT_IN = ("iris", "wine")
_COPULA_PAPER = ("appendicitis", "banknote", "breast-tissue", "hayes-roth", "iris-uci", "seeds")
_WEKA = (
    *("anneal", "audiology", "autos", "balance-scale", "car", "cmc", "hypothyroid", "letter"),
    *("lymph", "primary-tumor", "segment", "soybean", "splice", "vehicle", "zoo"),
)


@dataclass(frozen=True)
class Plan:
    """How much to compare, and the named data sets to do it on."""

    quick: bool

    @property
    def copula_sets(self) -> tuple[str, ...]:
        return ("iris",) if self.quick else _BUILT_IN + _if_at_hand(_COPULA_PAPER)

    @property
    def tree_sets(self) -> tuple[str, ...]:
        return _BUILT_IN + (() if self.quick else _if_at_hand(_WEKA))

    def describe(self) -> str:
        return (
            f"Copulas: simulated data, and each class of {', '.join(self.copula_sets)}.\n"
            f"Trees: simulated data, and {', '.join(self.tree_sets)}."
            + ("" if self.quick or _if_at_hand(_WEKA) else "\nSet PYCREDAL_DATA for more sets.")
        )


def _if_at_hand(names: tuple[str, ...]) -> tuple[str, ...]:
    return names if os.environ.get("PYCREDAL_DATA") else ()
