"""What the command says about bad input."""

import errno
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fastcluster_metrics._errors import AmbiguityError, LayoutError, OptionError, shortened


class InputError(ValueError):
    """One line that names the file, the place and the remedy. Other runs may still be scored."""

    def __init__(self, path: str, message: str) -> None:
        if message.startswith((f"{path} gives ", f"{path} holds ")):  # as the library words it
            message = message.replace(path, "it", 1)
        super().__init__(f"{path}: {message}")


class FatalError(Exception):
    """No further run could be scored."""


@contextmanager
def blaming(path: str, is_fatal: bool = False) -> Iterator[None]:
    """Turn an error of a reader, the system or the library into one line about this file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (ValueError, TypeError, OSError, MemoryError, RuntimeError, zlib.error) as error:
        blamed = error if isinstance(error, InputError) else InputError(path, explained(error))
        raise (FatalError(blamed) if is_fatal else blamed) from None


def explained(error: Exception) -> str:
    """The first line of an error, with any option spelled as the command's flag."""
    if isinstance(error, OptionError):
        return error.worded(f"--{error.option.replace('_', '-')}", " ", str)
    if isinstance(error, AmbiguityError):
        return error.worded(_as_flag)
    if isinstance(error, LayoutError):
        return (
            f"{error.cause} Save each clustering by itself, with one label for each item. If every "
            "entry is an item of one clustering, pass --flatten."
        )
    if isinstance(error, MemoryError):
        return "there is too little memory. Lower --memory-limit or --threads."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"{error.strerror}. Free some, or point TMPDIR at a larger disk."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Check the path."
    return str(error).partition("\n")[0]


def _as_flag(option: str, value: object) -> str:
    name = option.replace("_", "-")
    if value is None:
        return f"--no-{name}"
    return f"--{name} {','.join(value) if isinstance(value, tuple) else value}"


def missing(module: str, extra: str) -> str:
    return f'{module} is missing. In the clone, run: pip install ".[{extra}]"'


def listed(values: Sequence[object], most: int = 20) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(shortened, values[:most])) + more


def printable(text: object) -> str:
    """One line that cannot drive a terminal."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(text))
