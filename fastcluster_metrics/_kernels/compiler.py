"""How a kernel runs: interpreted until that has cost about as much as loading Numba, then compiled.

Both ways give the same bits. A kernel for which they would not is always compiled.
"""

import os
import threading
import time
from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index spares Numba's test for a negative one, and unsigned arithmetic wraps around.
unsigned = cast(Callable[[Any], int], np.uint64)
# Interpreted, an int32 would stay one, and overflow where the compiled code does not.
widened = cast(Callable[[Any], int], np.int64)

_SECONDS_PER_ELEMENT = 1.5e-6  # of a kernel's arrays, when it is interpreted


class Interpreter:
    """The time that is left for interpreting in this process. Once it is spent, none comes back."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.this_thread = threading.local()


NEVER_COMPILES = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
INTERPRETER = Interpreter(np.inf if NEVER_COMPILES else 0.5)


def stop_interpreting() -> None:
    INTERPRETER.seconds = np.inf if NEVER_COMPILES else 0


class _TooSlowError(Exception):
    pass


def check_time() -> None:
    """Leave an interpreted kernel that is late, to run it compiled. It must be safe to repeat."""
    if time.perf_counter() > INTERPRETER.this_thread.deadline:
        raise _TooSlowError


class Kernel:
    """A function that picks the way to run. Once interpreting is over, Numba's takes its name."""

    def __init__(
        self,
        function: Any,
        fastmath: Any = False,
        nogil: bool = True,
        cost: float = 1,
        size: Callable[..., int] | None = None,
    ) -> None:
        self.function, self._fastmath, self._nogil = function, fastmath, nogil
        self._cost, self._size = cost, size or _size
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        start, left = time.perf_counter(), INTERPRETER.seconds
        if left > 0 and (NEVER_COMPILES or self._cost < np.inf):
            if left == np.inf or self._cost * _SECONDS_PER_ELEMENT * self._size(*arguments) < left:
                INTERPRETER.this_thread.deadline = start + left
                try:
                    with np.errstate(all="ignore"):  # Compiled integers wrap around silently.
                        return _as_python(self.interpreted(*arguments))
                except _TooSlowError:
                    pass
                finally:
                    INTERPRETER.seconds -= time.perf_counter() - start
            INTERPRETER.seconds = 0
        module, name = self.function.__globals__, self.function.__name__
        if INTERPRETER.seconds <= 0 and module.get(name) is self:
            module[name] = self.compiled  # Later calls skip this method.
        return self.compiled(*arguments)

    @cached_property
    def interpreted(self) -> Any:
        return _names_in(self.function.__globals__, "interpreted")[self.function.__name__]

    @cached_property
    def compiled(self) -> Any:
        return _names_in(self.function.__globals__, "compiled")[self.function.__name__]

    def made(self, way: str, names: dict[str, Any]) -> Any:
        """A copy of the function, which finds the kernels that it calls among these names."""
        function = FunctionType(self.function.__code__, names)
        if way == "interpreted":
            return function
        from .native import compiled

        return compiled(function, self._fastmath, self._nogil)


_NAMES: dict[tuple[str, str], dict[str, Any]] = {}
_WITH_TWINS: set[Any] = set()


def _names_in(module: dict[str, Any], way: str) -> dict[str, Any]:
    """A module's names, where each kernel runs in one way. Threads may use both ways at once."""
    if (key := (module["__name__"], way)) in _NAMES:
        return _NAMES[key]
    names = dict(module)
    kernels = {name: x for name, x in names.items() if isinstance(x, Kernel)}
    for name, own in kernels.items():
        is_own = own.function.__globals__ is module
        names[name] = own.made(way, names) if is_own else getattr(own, way)
    if way == "compiled":
        from . import intrinsics

        twins = (x for x in module.values() if isinstance(x, FunctionType) and x in _WITH_TWINS)
        names |= {x.__name__: getattr(intrinsics, x.__name__) for x in twins}
    return _NAMES.setdefault(key, names)


def _size(*values: Any) -> int:
    return sum(_size(*x) if isinstance(x, tuple) else getattr(x, "size", 0) for x in values)


def _as_python(value: Any) -> Any:
    """Numba gives Python's numbers, whose products do not overflow."""
    if isinstance(value, tuple):
        return tuple(map(_as_python, value))
    return value.item() if isinstance(value, np.generic) else value


def has_twin(function: Function) -> Function:
    _WITH_TWINS.add(function)
    return function


def kernel(function: Function, **options: Any) -> Function:
    return cast(Function, Kernel(function, **options))


def costly_kernel(
    cost: float, size: Callable[..., int] | None = None
) -> Callable[[Function], Function]:
    """For a kernel that takes this many times as long for an element as a plain loop.

    `size` counts the elements from the arguments, if it does not read all of their arrays.
    """
    return partial(kernel, cost=cost, size=size)


def compiled_kernel(function: Function) -> Function:
    """For a kernel whose bits would differ if it were interpreted."""
    return kernel(function, cost=np.inf)


def reordering_kernel(function: Function) -> Function:
    """For sums of terms of one sign, which may be vectorised and fused without harm."""
    return kernel(function, fastmath={"contract", "reassoc"}, cost=np.inf)


def locking_kernel(function: Function) -> Function:
    """For reading Python's objects, which needs the GIL."""
    return kernel(function, nogil=False, cost=5)
