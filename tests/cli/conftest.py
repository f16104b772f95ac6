import json
import shlex

import pytest
from samples import TRUTH, write

from fastcluster_metrics._cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(capsys):
    """The exit status, the output and the messages of a command."""

    def call(words):
        try:
            status = main(shlex.split(words) if isinstance(words, str) else words)
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def command(run):
    """Scores one file, which is written first unless it is None. `argument` wraps its name."""

    def call(pred, *options, truth=TRUTH, name="pred.txt", argument="{}"):
        write({"truth.txt": truth} | ({} if pred is None else {name: pred}))
        status, out, err = run(["truth.txt", argument.format(name), "--output", "json", *options])
        return status, json.loads(out or "[]"), err.splitlines()

    return call


@pytest.fixture
def scores(command):
    def call(*arguments, warns="", **files):
        status, runs, notes = command(*arguments, "--quiet", **files)
        assert status == 0, notes
        assert warns in "".join(notes) if warns else not notes, notes
        return runs[0]["scores"]

    return call


@pytest.fixture
def refusal(command):
    def call(pred, *options, **files):
        status, runs, notes = command(pred, "--quiet", *options, **files)
        assert (status, runs, len(notes)) == (2, [], 1), notes
        return notes[0]

    return call
