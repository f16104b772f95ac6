"""The command's options, output and conduct as a process."""

import csv
import errno
import gzip
import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from samples import write

import fastcluster_metrics as fcm
from fastcluster_metrics._io.options import FileArgument

ROOT = Path(__file__).parents[2]
TRUE, GOOD, FAIR = [0, 0, 1, 1, 2, 2], [5, 5, 6, 6, 7, 7], [5, 5, 5, 6, 7, 7]


@pytest.fixture(autouse=True)
def files(folder):
    for name, labels in {"truth": TRUE, "good": GOOD, "fair": FAIR, "short": GOOD[1:]}.items():
        Path(name).write_text("".join(f"{label}\n" for label in labels))


def process(*words, without=(), **settings):
    code = f"""import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {without}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
import fastcluster_metrics.__main__"""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
    return subprocess.run([sys.executable, "-c", code, *words], **settings)


def test_json_has_full_precision_and_the_options(run):
    _, out, err = run("truth fair --metrics all --base 2 --average-method max --output json")
    scores = fcm.evaluate(TRUE, FAIR, metrics="all", base=2, average_method="max")
    details = {
        "n_items": 6,
        "coverage": 1.0,
        "options": dict(scores.options),
        "n_unmatched": [0, 0],
    }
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
        ("truth good --sort entropy_true", "--sort"),
        ("truth good --sort arj", "--sort"),
        ("truth good --metrics silhouette", "--points"),
        ("truth good --encoding klingon", "unknown encoding"),
        ("truth good --skip -1", "--skip"),
        ("truth good --skip 9", "empty below line 9"),
        ("truth good --no-header --header-rows 2", "contradicts"),
        ("truth mmseq:good", "no format"),
        ("truth members:good:x", "no columns"),
        ("truth good -o scores.csv.gz", "does not write"),
        ("truth @absent", "No such file"),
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
    assert len(run("--list-metrics")[1].splitlines()) == len(fcm.evaluate([0], [0], metrics="all"))
    assert re.fullmatch(r"fastcluster-metrics [\d.]+\n", run("--version")[1])


@pytest.mark.parametrize(
    ("word", "existing", "parsed"),
    [
        ("a.csv", "a.csv", ("a.csv", "", "", "")),
        ("mcl=members:a.txt", "a.txt", ("a.txt", "", "members", "mcl")),
        ("k=5=a.csv:x:y", "a.csv", ("a.csv", "x:y", "", "k=5")),
        ("k=5/a.csv:k=5", "k=5/a.csv", ("k=5/a.csv", "k=5", "", "")),
        ("pairs:-:1,2", "a", ("-", "1,2", "pairs", "")),
        ("labels:a.txt", "labels a.txt", ("a.txt", "", "labels", "")),
        ("n=table:a:b", "n=table:a:b a", ("n=table:a:b", "", "", "")),
        ("absent:x", "a", ("absent:x", "", "", "")),
    ],
)
def test_a_file_argument(word, existing, parsed):
    write(dict.fromkeys(existing.split(), ""))
    assert FileArgument.of(word) == parsed


def names_in(output):
    return [line.split(",")[0] for line in output.splitlines()[1:]]


def test_lists_of_files_and_standard_input(run, monkeypatch):
    write({"list": "\ufeffbest=good\r\n\n# a comment\n-\n", "@fair": Path("fair").read_text()})
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"k\n1\n1\n2\n2\n3\n3")))
    )
    status, out, _ = run("truth @list @fair -:k --header-rows 0 --output csv")
    assert (status, names_in(out)) == (1, ["best", "'@fair"])
    sys.stdin.buffer.seek(0)
    assert names_in(run("truth - -:k --header --truth-no-header --output csv")[1]) == [
        "'-:k",
        "'-:k (2)",
    ]


@pytest.mark.parametrize(
    "words", ["--sort truth fair good", "truth fair --sort good", "--sort vi truth fair good"]
)
def test_sort_wherever_it_stands(run, words):
    assert names_in(run(f"{words} --output csv")[1]) == ["good", "fair"]


def test_a_header_names_a_run_where_it_tells_runs_apart(run):
    labels = Path("good").read_text()
    headers = {"a": "kmeans", "b": "ward", "c": "ward", "d": "label"}
    write({name: f"{header}\n{labels}" for name, header in headers.items()})
    for files, names in {
        "a b d": ["a:kmeans", "b:ward", "d"],
        "b c": ["b", "c"],
        "a": ["a"],
    }.items():
        assert names_in(run(f"truth {files} --output csv")[1]) == names


@pytest.mark.parametrize("flags", ["-o x.pdf", "-o x.xlsx", "--per-cluster x.xlsx"])
def test_text_is_not_written_under_the_name_of_another_format(run, flags):
    status, _, err = run(f"truth good {flags}")
    assert (status, "Name it .csv" in err, list(Path().glob("x.*"))) == (2, True, [])


def test_csv_on_standard_output_is_that_of_a_file(run, monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", output)
    for flags in "--output csv", "-o scores.csv":
        run(f"truth \u03b1\xe9=good {flags}")
    assert output.buffer.getvalue() == Path("scores.csv").read_bytes()


def test_failed_runs_are_listed_on_request(run):
    status, out, err = run("truth absent short good --keep-failed --output json --sort --quiet")
    good, absent, short = json.loads(out)
    assert (status, good["error"], good["scores"]["ari"]) == (1, None, 1)
    assert absent == dict.fromkeys(good) | {"run": "absent", "error": absent["error"]}
    assert err.splitlines() == [f"error: {x['error']}" for x in (absent, short)]
    status, out, _ = run("truth short --keep-failed --output tsv")
    (row,) = csv.DictReader(io.StringIO(out), delimiter="\t")
    assert (status, row["ari"], row["error"]) == (2, "", short["error"])


@pytest.mark.parametrize("style", ["json", "csv", "tsv", "table"])
def test_an_output_file_has_the_style_of_its_name(run, style):
    assert run(f"truth fair -o scores.{style}")[:2] == (0, "")
    assert Path(f"scores.{style}").read_text("utf-8") == run(f"truth fair --output {style}")[1]


@pytest.mark.parametrize("flag", ["-o", "--per-cluster"])
def test_an_output_file_is_whole_or_as_it_was(run, monkeypatch, flag):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("scores").write_text("earlier")
    before = sorted(os.listdir())
    monkeypatch.setattr(os, "fsync", full)
    status, _, err = run(f"truth good {flag} scores --quiet")
    assert (status, err.count("\n"), sorted(os.listdir())) == (2, 1, before)
    assert Path("scores").read_text() == "earlier"


def test_an_output_is_no_input_under_another_name(run):
    os.link("good", "link")
    write({"bins/a.fa": ">a\n", "list": "good"})
    for words in "good -o link", "good:1 --save-table link", "bins -o bins/a.fa", "@list -o list":
        assert "overwrite" in run(f"truth {words}")[2]


def test_a_carriage_return_in_a_label_starts_no_row(run):
    np.save("odd.npy", ["a\r=1+1"] * 3 + ["b"] * 3)
    run("truth odd.npy --per-cluster clusters.csv")
    with open("clusters.csv", newline="") as file:
        assert {row["cluster"] for row in csv.DictReader(file)} == {*"012b", "a\r=1+1"}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
@pytest.mark.slow
def test_a_standard_output_that_is_full_or_narrow():
    with open("/dev/full", "w") as full:
        result = process("truth", "good", "--quiet", stdout=full)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    result = process("truth", "\u4e2d=good", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and r"\u4e2d" in result.stdout


def test_help_loads_neither_numba_nor_pyarrow():
    assert "--id-column" in process("--help", without=["numba", "pyarrow", "rich"]).stdout


@pytest.mark.parametrize(
    ("module", "file", "extra"),
    [("pyarrow", "good", "cli"), ("h5py", "a.h5ad", "volumes"), ("tifffile", "a.tif", "volumes")],
)
def test_without_an_extra_it_says_what_to_install(run, monkeypatch, module, file, extra):
    Path(file).touch()
    monkeypatch.setitem(sys.modules, module, None)
    status, _, err = run(f"truth {file}")
    assert status == 2 and f".[{extra}]" in err


@pytest.mark.slow
def test_without_pandas():
    paths = ROOT / "examples" / "truth.tsv", ROOT / "examples" / "runs.csv"
    result = process(*paths, "--per-cluster", "clusters.tsv", without=["pandas", "duckdb"])
    assert result.returncode == 0, result.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.slow
def test_an_interrupt_leaves_no_temporary_file(tmp_path, name):
    os.mkfifo("pipe")
    os.mkdir("temporary")
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
    command = [sys.executable, "-c", code + "import fastcluster_metrics.__main__", "truth", "pipe"]
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as child:
        # The pipe is closed after the signal, which may come just before a read that would block.
        with open("pipe", "w"):
            while not any(Path("temporary").glob("*/copy")):
                assert child.poll() is None
                time.sleep(0.01)
            child.send_signal(getattr(signal, name))
        assert b"Traceback" not in child.communicate(timeout=30)[1]
    assert (child.returncode, os.listdir("temporary")) == (130, [])


@pytest.mark.parametrize(
    "page", ["README.md", "docs/command-line.md", "docs/objects-and-changes.md"]
)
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


def test_stability_and_all_pairs(run):
    runs = {"truth": TRUE, "fair": FAIR, "truth (2)": TRUE}
    expected, words = fcm.stability(runs, metric="vi"), "truth fair truth --metrics vi --quiet"
    rows = json.loads(run(f"--stability {words} --output json")[1])
    assert rows == [
        {"run": name, "vi": value, "stability": expected.value}
        for name, value in zip(runs, expected.per_run, strict=True)
    ]
    assert run(f"--stability {words}")[1].endswith("The most central run is truth.\n")
    status, out, _ = run("--pairwise truth fair --output csv --plot pairs.png")
    ari = fcm.evaluate(TRUE, FAIR)["ari"]
    assert (status, out) == (0, f"truth (2),truth,fair\ntruth,1.0,{ari}\nfair,{ari},1.0\n")
    assert Path("pairs.png").stat().st_size
    assert "does not go with" in run("--stability truth fair --sort")[2]


@pytest.mark.parametrize("flag", ["--stability", "--pairwise"])
def test_noise_among_runs_with_no_truth(run, flag):
    Path("noisy").write_text("0\n0\n1\n1\n-1\n-1\n")
    status, _, err = run(f"{flag} truth noisy --quiet")
    assert (status, "--noise-true" in err) == (2, False)
    assert "pass --noise-pred -1 and --unassigned singletons" in err
    assert run(f"{flag} truth noisy --noise-pred -1 --unassigned singletons")[0] == 0


def test_unmatched_ids_are_printed_with_the_scores(run):
    Path("a.csv").write_text("id,label\ns1,0\ns2,0\ns3,1\n")
    Path("b.csv").write_text("id,label\ns1,0\ns2,0\n")
    _, out, err = run("a.csv b.csv --unassigned singletons --quiet")
    assert (out.splitlines()[-1], err) == (
        "b.csv: ids only in the truth: 1; only in the run: 0",
        "",
    )
    header, row = run("a.csv b.csv --unassigned drop --output csv")[1].splitlines()
    assert (header.split(",")[-2:], row[-4:]) == (["n_only_true", "n_only_pred"], ",1,0")
