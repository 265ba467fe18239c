"""Learners and scorers on their way to other processes."""

import pickle
import threading
from typing import Any, Generic, TypeVar

import cloudpickle

from pycredal.experiment._fingerprint import own_modules

Content = TypeVar("Content")

_REGISTRY_LOCK = threading.Lock()  # cloudpickle's list of modules to pickle by value is global


class Pickled(Generic[Content]):
    """An object that travels as bytes, together with the user's own code that it needs.

    A worker then needs no copy of the user's module, and cannot run a stale one. Whatever goes
    wrong on the way is raised by `open`, where it costs one fit and not the pool of workers.
    """

    def __init__(self, content: Content) -> None:
        self._content: Content | None = content
        self._packed: bytes | Exception | None = None

    def open(self) -> Content:
        if self._content is not None:
            return self._content
        if isinstance(self._packed, bytes):
            return pickle.loads(self._packed)
        raise TypeError(f"cannot be sent to a worker process ({self._packed}); use one job.")

    def __getstate__(self) -> dict[str, Any]:
        if self._packed is None:
            try:
                self._packed = _pack(self._content)
            except Exception as error:
                self._packed = TypeError(str(error))
        return {"_content": None, "_packed": self._packed}


def _pack(content: Any) -> bytes:
    with _REGISTRY_LOCK:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [
            module
            for module in own_modules(content)
            if str(module.__file__).endswith(".py")
            and not hasattr(module, "__path__")  # a package would take compiled parts along
            and module.__name__ not in registered
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(content)
        except (pickle.PicklingError, TypeError):
            pass  # the module holds a lock or the like, so the worker has to import it
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return cloudpickle.dumps(content)
