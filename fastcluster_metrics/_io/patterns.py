"""Paths with fields and wildcards, such as results/*/{dataset}.csv."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fastcluster_metrics._errors import ArgumentError, MissingFileError

from .handle import Handle, Location
from .labels import Labels, handle_of
from .options import FileArgument, Options

N_CLUSTERS = "n_clusters"
_FIELD = re.compile(r"\{([^\W\d]\w*)\}")
_TOKEN = re.compile(r"(\{[^\W\d]\w*\}|(?<![^/])\*\*/|\*+)")

Fields = dict[str, str]


class FileToOpen(NamedTuple):
    """A file as it can be sent to another process."""

    options: Options
    absolute_path: str
    chosen: tuple[str, ...] = ()

    def labels(self) -> Labels:
        return Labels(Handle(self.options, Location(self.absolute_path), {}, self.chosen))


class Match(NamedTuple):
    path: str
    fields: Fields
    wildcards: tuple[str, ...]  # the text that each stands for


def has_fields(path: str) -> bool:
    return bool(_FIELD.search(path)) and not os.path.lexists(path)


def _tokens(path: str) -> list[str]:
    """Plain text at the even places, and a field or a wildcard at the odd ones."""
    return _TOKEN.split(re.sub("(?<=.)/+", "/", path.replace(os.sep, "/")).rstrip("/"))


def _paths_like(path: str) -> Iterator[str]:
    pieces = [
        glob.escape(token) if place % 2 == 0 else "\0" if token != "**/" else token
        for place, token in enumerate(_tokens(path))
    ]
    return glob.iglob(re.sub("\0+", "*", "".join(pieces)), recursive=True)


def _expression(token: str) -> str:
    known = {"**/": "(?:[^/]+/)*", f"{{{N_CLUSTERS}}}": "[0-9]+"}
    return known.get(token, "[^/]*" if token[0] == "*" else "[^/]+")


def _groups(expression: re.Pattern[str], path: str) -> tuple[str, ...]:
    found = expression.fullmatch(path)
    assert found
    return found.groups()


class Pattern:
    """A source that `read` takes, or its result, for all the files that the path matches."""

    def __init__(self, source: Any) -> None:
        if not (handle := handle_of(source)):
            raise ArgumentError(f"A list must hold only patterns, not a {type(source).__name__}.")
        options, self._chosen, self._folder = handle.options, handle.chosen, os.getcwd()
        if not handle.location.exists:
            argument = FileArgument.of(options.argument.path, lambda x: any(_paths_like(x)))
            options = options.with_argument(argument)
        self._options, self.argument = options, options.argument
        self._tokens = _tokens(self.argument.path)
        variables = list(enumerate(self._tokens[1::2]))
        self._fields = {token[1:-1]: place for place, token in variables if token[0] == "{"}
        self._wildcards = [place for place, token in variables if token[0] == "*"]
        self.fields, self.has_wildcards = tuple(self._fields), bool(self._wildcards)
        self._shortest, self._longest = self._compiled("?"), self._compiled("")

    def _compiled(self, manner: str) -> re.Pattern[str]:
        pieces, variables = list(map(re.escape, self._tokens)), self._tokens[1::2]
        for place, token in enumerate(variables):
            first = variables.index(token) if token[0] == "{" else place
            own = f"{_expression(token)}{manner}" if first == place else f"(?P=v{first})"
            pieces[2 * place + 1] = f"(?P<v{place}>{own})"
        return re.compile("".join(pieces))

    def has(self, path: str) -> bool:
        return bool(self._longest.fullmatch(path))

    def paths(self) -> list[str]:
        found = {path.replace(os.sep, "/") for path in _paths_like(self.argument.path)}
        return sorted(filter(self.has, found))

    def matches(self, merit: Callable[[Fields], Any] | None = None) -> Iterator[Match]:
        """A name may split in several ways, and `merit` then chooses.

        Without it, a field takes as much as it can, unless a wildcard follows in the same name.
        """
        if not (paths := self.paths()):
            cause = "no file matches this pattern. A {field} or a * stays within one folder's name."
            raise MissingFileError(self.argument.path, cause)
        is_sparing = bool(re.search(r"\}[^/]*\*", self.argument.path))
        for path in paths:
            longest, shortest = _groups(self._longest, path), _groups(self._shortest, path)
            match = self._match(path, shortest if is_sparing else longest)
            if merit and longest != shortest:
                ways = [self._match(path, x) for x in self._splits(path, 0, ())]
                match = max(match, *ways, key=lambda x: merit(x.fields))
            yield match

    def _match(self, path: str, texts: tuple[str, ...]) -> Match:
        fields = {name: texts[place] for name, place in self._fields.items()}
        return Match(path, fields, tuple([texts[place] for place in self._wildcards]))

    def _splits(self, path: str, start: int, texts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        plain, *rest = self._tokens[2 * len(texts) :]
        if not path.startswith(plain, start):
            return
        start += len(plain)
        if not rest:
            yield from [texts] if start == len(path) else []
            return
        earlier = dict(zip(self._tokens[1::2], texts, strict=False)) if rest[0][0] == "{" else {}
        expression = re.compile(_expression(rest[0]))
        for end in range(start, len(path) + 1):
            text = path[start:end]
            if expression.fullmatch(text) and earlier.get(rest[0], text) == text:
                yield from self._splits(path, end, (*texts, text))

    def file(self, path: str) -> FileToOpen:
        options = self._options._replace(argument=self.argument._replace(path=path))
        return FileToOpen(options, os.path.join(self._folder, path), self._chosen)


def in_natural_order(path: str) -> list[Any]:
    """A key for sorting, by which run2 comes before run10."""
    return [int(x) if place % 2 else x for place, x in enumerate(re.split("([0-9]+)", path))]
