"""The code in the README, the docs, the docstrings and examples/ runs, and prints what it shows."""

import doctest
import inspect
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics import plot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def check(session, namespace, name):
    test = doctest.DocTestParser().get_doctest(session, namespace, name, name, 0)
    assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
    namespace.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, code in BLOCK.findall(text):
        if "import torch" in code and not find_spec("torch"):
            continue
        if language == "python":
            exec(code, namespace)
        else:
            check(code, namespace, page.name)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def public_things():
    for module in fcm, plot:
        for name in module.__all__:
            thing = getattr(module, name)
            yield pytest.param(thing, id=f"{module.__name__}.{name}")
            for member, method in inspect.getmembers(thing, inspect.isroutine):
                is_ours = (getattr(method, "__module__", "") or "").startswith(fcm.__name__)
                if is_ours and member[0] != "_" and not method.__name__.startswith("_"):
                    yield pytest.param(method, id=f"{name}.{member}")


@pytest.mark.parametrize("thing", list(public_things()))
def test_a_docstring_is_complete_and_its_example_runs(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, signature = inspect.getdoc(thing), inspect.signature(thing)
    described = re.findall(r"\w+", " ".join(re.findall(r"^[\w, *]+(?= : |$)", text, re.MULTILINE)))
    assert {name for name in signature.parameters if name[0] != "_"} <= {"self", *described}
    if not inspect.isclass(thing) and signature.return_annotation is not None:
        assert "\nReturns\n" in text
    assert "\nExamples\n--------\n" in text
    check(text, {**vars(fcm), "plot": plot, "fastcluster_metrics": fcm}, thing.__name__)


def test_the_package_s_docstring():
    check(fcm.__doc__, dict(vars(fcm)), fcm.__name__)


def test_help_on_evaluate_lists_the_metrics():
    listed = set(re.findall(r"``(\w+)``", fcm.evaluate.__doc__.partition("Notes\n")[2]))
    assert listed == set(fcm.evaluate([0], [0], metrics="all"))


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
@pytest.mark.slow
def test_example(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert "ari" in capsys.readouterr().out


def test_ci_runs_the_readme_s_test_command():
    (command,) = re.findall(r"^.*&& .venv/bin/pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()


IN_EACH_PROCESS = """
import sys, torch
rank = int(sys.argv[1])
torch.distributed.init_process_group("gloo", sys.argv[2], rank=rank, world_size=2)
items = torch.arange(101)
dataset = torch.utils.data.TensorDataset(torch.eye(7)[items**2 % 7], items // 30)
stream, expected = fcm.Accumulator(), fcm.evaluate(items // 30, items**2 % 7)
for epoch in range(2):
    scores = validate(torch.nn.Identity(), dataset, stream)
    assert (scores, scores.n_items) == (expected, 101)
torch.distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_the_recipe_for_pytorch_sums_two_processes(tmp_path):
    pytest.importorskip("torch")
    blocks = BLOCK.findall((ROOT / "docs" / "streaming.md").read_text("utf-8"))
    (recipe,) = [code for _, code in blocks if "def validate" in code]
    store, script = (tmp_path / "store").as_uri(), recipe + IN_EACH_PROCESS
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}

    def work(rank):
        subprocess.run(
            [sys.executable, "-c", script, rank, store], env=loopback, check=True, timeout=120
        )

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, "01")) == [None, None]
