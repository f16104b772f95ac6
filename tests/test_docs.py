"""The code in the README, the docs, the docstrings and examples/ runs, and prints what it shows."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

import fastcluster_metrics as fcm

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
        if language == "python":
            exec(code, namespace)
        else:
            check(code, namespace, page.name)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("name", fcm.__all__)
def test_docstring(name):
    check(getattr(fcm, name).__doc__, dict(vars(fcm)), name)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert "ari" in capsys.readouterr().out


def test_ci_runs_the_readme_s_test_command():
    (command,) = re.findall(r"^.*&& .venv/bin/pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()
