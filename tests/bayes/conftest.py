import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def birds():
    """A frame with every kind of column. Mass follows sex, and no "gull" lives on the "reef"."""
    rng, n = np.random.default_rng(0), 240
    species = np.repeat(["auk", "gull", "tern"], [100, 80, 60])
    level, male = np.unique(species, return_inverse=True)[1], rng.random(n) < 0.5
    mass = np.exp(6 + 0.3 * level + 0.3 * male + 0.06 * rng.standard_normal(n))
    frame = pd.DataFrame(
        {
            "mass": mass,
            "wing": mass ** (1 / 3) * (3 - 0.2 * level) + 0.3 * rng.standard_normal(n),
            "ticks": rng.exponential(5, n) * (rng.random(n) < 0.3),
            "site": np.where(level == 1, "cliff", rng.choice(["cliff", "dune", "reef"], n)),
            "male": male,
            "age": pd.Categorical.from_codes(
                rng.integers(3, size=n), ["young", "adult", "old"], True
            ),
            "seen": pd.Timestamp("2020-03-01") + pd.to_timedelta(rng.integers(90, size=n), "D"),
            "legs": 2.0,
        }
    )
    frame.loc[::11, "wing"], frame.loc[::13, "site"] = np.nan, None
    return frame, species
