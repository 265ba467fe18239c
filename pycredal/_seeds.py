"""Seeds for whatever was left unseeded."""

from typing import Any, TypeVar

from sklearn.base import clone

Seedable = TypeVar("Seedable")


def seeded(thing: Seedable, seed: int) -> Seedable:
    """Return a copy of an estimator or splitter in which every ``random_state=None`` is `seed`.

    This reaches the steps of a pipeline, and the splitter and the candidates of a search.
    """
    copy: Seedable = clone(thing, safe=False)
    _fill(copy, seed)
    return copy


def _fill(thing: Any, seed: int) -> None:
    if isinstance(thing, type):
        return
    if isinstance(thing, list | tuple | dict):
        for part in thing.values() if isinstance(thing, dict) else thing:
            _fill(part, seed)
    elif hasattr(thing, "get_params"):
        parameters = thing.get_params(deep=False)
        if parameters.get("random_state", 0) is None:
            thing.set_params(random_state=seed)
        _fill(parameters, seed)
    elif hasattr(thing, "split") and getattr(thing, "random_state", 0) is None:
        thing.random_state = seed
