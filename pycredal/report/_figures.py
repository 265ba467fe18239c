"""A report's figures, as SVG images inside the page."""

import base64
import importlib
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pycredal import plots
from pycredal.experiment import Results
from pycredal.experiment._tables import noise_title, title_of

# Text stays text, for the browser's fonts to draw. The salt makes the file the same on each run.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "pycredal", "font.size": 9}


class Image(NamedTuple):
    description: str
    address: str


def can_draw() -> bool:
    try:
        importlib.import_module("matplotlib")
    except ImportError:
        return False
    return True


def figures_of(results: Results, metric: str) -> list[Image]:
    """Return the noise curves, box plots and critical-difference diagrams that there are."""
    setup, title = results.setup, title_of(metric)
    n_learners = len(setup.learners)
    names_width = 0.07 * max(map(len, setup.learners))
    width, height = max(4.6, 3.6 + names_width), max(3.0, 0.6 + 0.2 * n_learners)
    images = []
    if len(setup.noise) > 1:
        draw = partial(plots.noise_curves, results, metric)
        images.append(Image(f"{title} against noise", _svg(draw, width, height)))
    boxes_width = max(width, 1.5 + names_width + 0.1 * (n_learners + 1) * len(setup.datasets))
    for noise in setup.noise:
        draw = partial(plots.boxplot, results, metric, noise)
        description = f"Box plots of {title}, {noise_title(noise)}"
        images.append(Image(description, _svg(draw, boxes_width, height)))
    for noise in setup.noise:
        if results._comparison(metric, noise).friedman is not None:
            draw = partial(plots.critical_difference, results, metric, noise)
            description = f"Critical-difference diagram of {title}, {noise_title(noise)}"
            size = (max(4.6, 3 + 2 * names_width), 1.4 + 0.16 * n_learners)
            images.append(Image(description, _svg(draw, *size)))
    return images


def _svg(draw: Callable[..., Any], width: float, height: float) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    content = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws them
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
