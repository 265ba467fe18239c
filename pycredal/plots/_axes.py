"""What all plots share. Matplotlib is an extra, and is imported only when one is drawn."""

from typing import Any

INSTALL_ADVICE = "install it with 'pip install matplotlib', or install pycredal's extra 'plot'"


def axes_or_new(ax: Any, size: tuple[float, float] = (6.4, 4.0), n_columns: int = 1) -> Any:
    """Return `ax`, or the axes of a new figure of `size` inches."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(f"Plots need matplotlib; {INSTALL_ADVICE}.") from error
    return plt.subplots(1, n_columns, figsize=size, layout="constrained")[1]


def literal(name: object) -> str:
    """Keep matplotlib from reading a user's name as a formula."""
    return str(name).replace("$", r"\$")
