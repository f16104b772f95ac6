"""Suites, rankings, the gate and the report, on the command line."""

import csv
import io
import json
import re
import runpy
from html.parser import HTMLParser
from pathlib import Path

import pytest

import fastcluster_metrics as fcm

ROOT = Path(__file__).parents[2]
PATTERNS = "t/{dataset}.{truth}", "r/{method}/{dataset}"
SUITE = " ".join(PATTERNS)
RANK = "--rank ari --best-of truth"
ODD = "=<img src=x onerror=1>&$"


def save(path, labels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{x}\n" for x in labels))


@pytest.fixture(autouse=True)
def files(folder):
    for size in range(3, 10):
        true = [0] * size + [1] * 9
        save(f"t/0{size}.a", true)
        save(f"t/0{size}.b", [2, 2, *true[2:]])
        save(f"r/good/0{size}", true)
        save(f"r/{ODD}/0{size}", [1, *true[1:]])


def test_rows_have_a_column_for_each_key(run):
    status, out, err = run(f"{SUITE} --output csv")
    rows, board = list(csv.DictReader(io.StringIO(out))), fcm.evaluate_suite(*PATTERNS)
    assert (status, len(err.splitlines())) == (0, 1)
    assert [(x["dataset"], x["truth"], x["method"].lstrip("'")) for x in rows] == list(board.names)
    assert [float(row["ami"]) for row in rows] == board["ami"].tolist()


def test_a_ranking(run):
    ranking = fcm.rank(fcm.evaluate_suite(*PATTERNS), "ari", best_of="truth")
    records = json.loads(run(f"{SUITE} {RANK} --output json --plot ranks.png")[1])
    assert records == ranking.to_pandas().assign(coverage=1).reset_index().to_dict("records")
    assert Path("ranks.png").stat().st_size
    assert run(f"{SUITE} {RANK}")[1].splitlines()[2:] == repr(ranking).splitlines()[1:]


def test_a_refused_ranking_keeps_the_rows_and_its_advice_works(run):
    save("r/good/05", [0, 0])
    status, out, err = run(f"{SUITE} --rank ari")
    assert (status, out.count("failed"), "--best-of truth" in err) == (2, 2, True)
    assert "--missing drop_datasets" in run(f"{SUITE} {RANK}")[2]
    status, out, _ = run(f"{SUITE} {RANK} --missing drop_datasets")
    assert (status, "Left out 1 of 7 datasets: '05'" in out) == (1, True)


@pytest.mark.parametrize("style", ["csv", "tsv", "json"])
def test_earlier_output_is_ranked_beside_a_new_method(run, style):
    run(f"{SUITE} -o old.{style}")
    assert run(f"--with old.{style} {RANK}")[:2] == run(f"{SUITE} {RANK}")[:2]
    for path in Path("r/good").iterdir():
        save(f"new/third/{path.name}", path.read_text().split()[::-1])
    new = "new/{method}/{dataset}"
    assert (
        run(f"{PATTERNS[0]} {new} --with old.{style} {RANK}")[:2]
        == run(f"{SUITE} {new} {RANK}")[:2]
    )


@pytest.mark.parametrize("words", [SUITE, "t/03.a r/good/03 t/03.b"])
@pytest.mark.parametrize("style", ["csv", "json"])
def test_the_gate(run, words, style):
    run(f"{words} -o old.{style}")
    gate = f"{words} --baseline old.{style} --quiet"
    assert run(gate)[::2] == (0, "")
    save("r/good/03", [0, 0] + [1] * 10)
    status, out, err = run(gate)
    assert (status, bool(out), bool(re.search(r"good.* worse +ari +1 ", err))) == (3, True, True)
    assert run(f"{gate} --tolerance 0.6")[0] == 0
    save("r/good/03", [0])
    status, _, err = run(f"{gate} --tolerance 0.6")
    assert (status, bool(re.search(r"good\S* +failed", err))) == (3, True)
    assert run(f"{gate} -o old.{style}")[0] == 2


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(Path(path).read_text("ascii"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize(
    ("words", "n_pictures", "text"),
    [
        ([*PATTERNS, *RANK.split(), "--missing", "worst"], 3, "Ranking by ari"),
        (["t/{dataset}.a", PATTERNS[1]], 0, "'good' (6 of 7)"),
        (["t/03.a", f"{ODD[1:]}=r/good/03", "r/good/05"], 1, "The best is <img"),
        (
            ["t/03.a", f"{ODD[1:]}=r/good/03", "t/03.b", "r/good/05", "--intervals", "items"],
            1,
            "contender",
        ),
    ],
)
def test_a_report(run, words, n_pictures, text):
    save("r/good/05", [0, 0])
    assert run([*words, "-o", "report.html"])[:2] == (1, "")
    page = Page("report.html")
    assert not page.tags & {"script", "a", "link", "iframe"}
    assert [x[:15] for x in page.sources] == ["data:image/png;"] * n_pictures
    assert {"Failures", "Options", "All scores"} <= set(page.texts)
    assert all(x in "".join(page.texts) for x in (text, ODD[1:], "pair by position"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{SUITE} --sort", "use --rank"),
        (f"{SUITE} --best-of truth", "needs --rank"),
        (f"{SUITE} --tolerance 0", "needs --baseline"),
        (f"{SUITE} --baseline none.csv", "does not exist"),
        (f"{SUITE} -o r/good/03", "would overwrite"),
        (f"{SUITE} --intervals items", "does not go with a suite"),
        ("t/{dataset}.c r/good/{dataset}", "no file matches"),
        ("t/03.a t/03.b --scheduler here", "needs a suite"),
        ("--with t/03.a --rank ari", "no column 'ari'"),
    ],
)
def test_refusals(run, words, cause):
    status, out, err = run(words)
    assert (status, out, cause in err) == (2, "", True), err


def test_advice_names_the_side_of_its_file(run):
    for side in "u", "v":
        save(f"{side}/d", ["# made by hand", *"0011"])
    assert "--truth-skip 1" in run("u/{dataset} v/{dataset}")[2]
    assert "Pass --skip 1" in run("u/{dataset} v/{dataset} --truth-skip 1")[2]
    assert run("u/{dataset} v/{dataset} --truth-skip 1 --skip 1")[0] == 0


@pytest.mark.slow
def test_the_commands_in_the_manual(run):
    runpy.run_path(str(ROOT / "examples" / "rank_a_suite.py"))
    text = (ROOT / "docs" / "suites.md").read_text("utf-8")
    commands = re.findall(r"(?m)^fastcluster-metrics (.*(?:suite/|--with).*)$", text)
    assert [run(words)[0] for words in commands] == [0] * 5
