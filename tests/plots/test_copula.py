import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pycredal.copulas import Clayton, Gaussian, Independence, StudentT, fit
from pycredal.plots._copula import copula

CORR = [[1, 0.1, -0.5], [0.1, 1, 0.3], [-0.5, 0.3, 1]]


def test_draws_the_chosen_pair_and_its_points():
    model, ax = Gaussian(CORR), Figure().subplots()
    u = pd.DataFrame(model.sample(30, random_state=0), columns=["a", "b", "$c$"])
    assert copula(model, u, pair=(2, 0), ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$c\$", "a")
    assert ax.get_title() == "Gaussian copula, τ = -0.33"
    np.testing.assert_array_equal(ax.collections[-1].get_offsets(), u[["$c$", "a"]])
    # Negative dependence is densest in the corners (0, 1) and (1, 0).
    assert np.abs(ax.collections[0].get_paths()[-2].vertices.sum(axis=1) - 1).max() < 0.2


@pytest.mark.filterwarnings("error", "ignore:theta is at its lower bound")
@pytest.mark.parametrize(
    "model", [Clayton(-0.7), Clayton(2, 4), StudentT(CORR, 2), Independence(2)]
)
def test_every_kind_of_copula_and_a_fit(model):
    result = fit("frank", model.sample(30, random_state=0))
    assert type(model).__name__ in copula(model, ax=Figure().subplots()).get_title()
    assert "Frank" in copula(result, ax=Figure().subplots()).get_title()


def test_errors():
    with pytest.raises(TypeError, match="must be a copula"):
        copula(np.eye(2))
    with pytest.raises(ValueError, match="two different indices below 2"):
        copula(Clayton(2), pair=(0, 2))
    with pytest.raises(ValueError, match="2 columns"):
        copula(Clayton(2), np.full((4, 3), 0.5))
