"""Libraries without which their tests skip: PyTorch is large, and Polars needs the GIL."""

import os
from importlib import import_module
from importlib.util import find_spec

import pytest


class Absent:
    """Stands in for a library and all its objects, so that tables of cases can still be built."""

    def __init__(self, library):
        self._library = library

    def _used(self, *_, **__):
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip(f"{self._library} is not installed")
        return self

    def __getattr__(self, name):
        used = self._used()
        if name.startswith("_"):
            raise AttributeError(name)
        return used

    __call__ = __getitem__ = _used


def _imported(library):
    return import_module(library) if find_spec(library) else Absent(library)


pl, torch = map(_imported, ("polars", "torch"))
