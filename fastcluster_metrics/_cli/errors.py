"""What the command says about bad input."""

from fastcluster_metrics._errors import OptionError


class InputError(Exception):
    """One line that names the file, the place and the remedy."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(f"{path}: {message}")
        self.path = path


def in_flags(error: Exception) -> str:
    """The first line of an error, with its option spelled as the command's flag."""
    if isinstance(error, OptionError):
        return error.worded(f"--{error.option.replace('_', '-')}", " ", str)
    return str(error).splitlines()[0]


def printable(text: object) -> str:
    """One line that cannot drive a terminal."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(text))
