"""The command's options, output and conduct as a process."""

import csv
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics._cli import vocabulary
from fastcluster_metrics._cli.database import open_database
from fastcluster_metrics._cli.main import main

ROOT = Path(__file__).parents[2]
TRUE, GOOD, FAIR = [0, 0, 1, 1, 2, 2], [5, 5, 6, 6, 7, 7], [5, 5, 5, 6, 7, 7]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, labels in {"truth": TRUE, "good": GOOD, "fair": FAIR, "short": GOOD[1:]}.items():
        Path(name).write_text("".join(f"{label}\n" for label in labels))


@pytest.fixture
def run(capsys):
    def call(words):
        try:
            status = main(shlex.split(words))
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return call


def without(modules, *words):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    code += "import fastcluster_metrics.__main__"
    return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)


def test_json_has_full_precision_and_the_options(run):
    _, out, err = run("truth fair --metrics all --base 2 --average-method max --output json")
    scores = fcm.evaluate(TRUE, FAIR, metrics="all", base=2, average_method="max")
    details = {"n_items": 6, "coverage": 1.0, "options": dict(scores.options)}
    assert json.loads(out) == [{"run": "fair", **details, "scores": dict(scores)}]
    assert err.splitlines()[0] == "truth: 6 rows, one label per line, no header; by position"


@pytest.mark.parametrize(("style", "separator"), [("csv", ","), ("tsv", "\t")])
def test_sorted_rows(run, style, separator):
    _, out, err = run(f"truth fair good --metrics vi,ari --sort --quiet --output {style}")
    rows = list(csv.DictReader(io.StringIO(out), delimiter=separator))
    assert [row["run"] for row in rows] == ["good", "fair"]
    assert float(rows[1]["ari"]) == fcm.adjusted_rand_score(TRUE, FAIR)
    assert not err


def test_one_bad_run_among_many(run):
    status, out, err = run("truth short absent good --quiet")
    assert status == 1
    assert [line.split(":")[1] for line in err.splitlines()] == [" short", " absent"]
    assert re.search(r"good +6 +1\.000000", out)


def test_names_stay_text(run):
    name = "=[bold]x\x1b"
    Path(name).write_text("@a\n@a\n-b\n-b\n'); --\n'); --\n")
    _, out, err = run(f"truth {shlex.quote(name)}")
    assert r"=[bold]x\x1b" in out and "\x1b" not in out + err
    _, out, _ = run(f"truth {shlex.quote(name)} --output csv --per-cluster clusters.csv")
    assert out.splitlines()[1].startswith("'=[bold]")
    rows = list(csv.DictReader(Path("clusters.csv").read_text().splitlines()))
    assert {row["cluster"] for row in rows} == {"0", "1", "2", "'@a", "'-b", "'); --"}


def test_shards_are_scored_together(run):
    np.save("array.npy", GOOD)
    assert run("truth fair --save-table one")[0] == run("truth array.npy --save-table two")[0] == 0
    assert fcm.Contingency.load("one") == fcm.contingency(TRUE, FAIR)
    _, out, _ = run("--tables one two --output json")
    assert json.loads(out)[0]["scores"] == dict(fcm.evaluate(TRUE + TRUE, FAIR + GOOD))


@pytest.mark.parametrize("runs", ["fair", "fair good"])
def test_plot(run, runs):
    assert run(f"truth {runs} --plot picture.png")[0] == 0
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("truth", "PRED"),
        ("absent good", "absent: No such file"),
        ("truth .", "directory"),
        ("truth good --metrics arj", "'ari'"),
        ("truth good --unassigned keep", "unassigned"),
        ("truth good --sort vi", "--sort"),
        ("truth good --memory-limit lots", "--memory-limit"),
        ("truth good --noise-pred noise", "--noise-pred"),
        ("truth good --per-cluster truth", "overwrite"),
        ("truth good fair --save-table table", "one run"),
        ("--tables truth", "not a saved table"),
    ],
)
def test_one_line_and_status_2(run, words, cause):
    status, out, err = run(f"--quiet {words}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_lists(run):
    assert len(run("--list-metrics")[1].splitlines()) == 32
    assert re.fullmatch(r"fastcluster-metrics [\d.]+\n", run("--version")[1])


def test_labels_whose_hashes_collide_stay_apart(run):
    true = [f"sample_{item // 10 % 10}_clust_{item % 10}" for item in range(200)]
    pred = [label[:-1] for label in true]
    for name, labels in ("t.csv", true), ("p.csv", pred):
        rows = (f"sample_{item // 10}_read_{item % 10},{x}\n" for item, x in enumerate(labels))
        Path(name).write_text("id,label\n" + "".join(rows))
    (result,) = json.loads(run("t.csv p.csv --output json")[1])
    assert (result["n_items"], result["scores"]["ari"]) == (200, 0.091324200913242)


def test_labels_that_no_hash_separates_are_refused(run, monkeypatch):
    monkeypatch.setattr(vocabulary, "_HASHES", ["length({})"] * 3)
    status, _, err = run("truth fair --quiet")
    assert status == 2 and "same hashes" in err


def test_duckdb_stays_off_the_network_and_out_of_the_working_folder():
    with open_database(1, "100MB") as database:
        settings = dict(database.rows("SELECT name, value FROM duckdb_settings()"))
    assert (
        settings["autoinstall_known_extensions"] == settings["autoload_known_extensions"] == "false"
    )
    assert "fastcluster-metrics-" in settings["temp_directory"]


def test_help_loads_neither_numba_nor_duckdb():
    assert "--id-column" in without(["numba", "duckdb", "rich"], "--help").stdout


def test_without_the_extra_it_says_what_to_install():
    result = without(["duckdb"], "truth", "good")
    assert result.returncode == 2 and ".[cli]" in result.stderr


@pytest.mark.slow
def test_without_pandas_or_arrow():
    paths = ROOT / "examples" / "truth.tsv", ROOT / "examples" / "runs.csv"
    result = without(["pandas", "pyarrow"], *paths, "--per-cluster", "clusters.tsv")
    assert result.returncode == 0, result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.slow
def test_an_interrupt_leaves_no_temporary_file(tmp_path, name):
    os.mkfifo("pipe")
    os.mkdir("temporary")
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", code + "import fastcluster_metrics.__main__", "truth", "pipe"]
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as child:
        # The pipe is closed after the signal, which may come just before a read that would block.
        with open("pipe", "w"):
            assert os.listdir("temporary")
            child.send_signal(getattr(signal, name))
        assert b"Traceback" not in child.communicate(timeout=30)[1]
    assert (child.returncode, os.listdir("temporary")) == (130, [])


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_commands_in_the_docs(run, page):
    os.symlink(ROOT / "examples", "examples")
    text = (ROOT / page).read_text(encoding="utf-8")
    commands = re.findall(
        r"(?:^|bin/)fastcluster-metrics (.*examples/.*|--tables .*)$", text, re.MULTILINE
    )
    assert commands
    for words in commands:
        status, out, _ = run(words)
        assert status == 0
        assert page != "README.md" or out in text
