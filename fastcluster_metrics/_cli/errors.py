"""What the command says about bad input."""

import re


class InputError(Exception):
    """One line that names the file, the place and the remedy."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(f"{path}: {message}")
        self.path = path


def in_flags(message: object) -> str:
    """A message of the library, with its options spelled as the command's."""
    text = re.sub(r"unassigned=('\w+'(?:, '\w+')* or '\w+')", _policies, str(message))
    text = text.replace(": -1, '-1' or b'-1'", "")
    return re.sub(r"\bnoise_(true|pred)=", r"--noise-\1 ", text)


def _policies(match: re.Match[str]) -> str:
    return "--unassigned " + match[1].replace("'", "")


def printable(text: object) -> str:
    """One line that cannot drive a terminal."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(text))
