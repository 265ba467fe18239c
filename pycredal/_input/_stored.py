"""What a model file holds of a model's columns."""

from typing import Any

from pycredal._fields import TEXT, Each, Maybe, Value, require
from pycredal._input._schema import Schema
from pycredal._registry import stored

stored(
    "columns",
    {
        "categories": Each(Maybe(Each(Value(bool, int, float, str), tuple)), tuple),
        "names": Maybe(Each(TEXT, tuple)),
    },
)(Schema)


def check_loaded_schema(model: Any) -> None:
    """Raise unless a loaded model's ``schema_`` agrees with the number and names of its columns."""
    names = tuple(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    sound = model.schema_.n_features == model.n_features_in_ and model.schema_.names == names
    require(sound, "the columns do not fit the features")
