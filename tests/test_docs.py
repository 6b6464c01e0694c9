"""Every example in the README, the manual and the docstrings runs and prints what it shows."""

import doctest
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import peakcore as pc
from peakcore import distributed, estimators, plot

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def run_examples(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, monkeypatch, tmp_path):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, names)
    run_examples("\n".join(re.findall(r"```pycon\n(.*?)```", text, re.S)), page.name, names)
    pyplot.close("all")
    for target in re.findall(r"\]\(((?!http)[^)#]+)", text):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("module", [pc, distributed, estimators, plot], ids=lambda m: m.__name__)
def test_docstrings(module):
    for name in module.__all__:
        assert getattr(module, name).__doc__
        run_examples(getattr(module, name).__doc__, name, {})
