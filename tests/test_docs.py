"""Every example in the README, the manual and the docstrings runs and prints what it shows."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import peakcore as pc
from peakcore import distributed, estimators, plot
from peakcore._base.results import Result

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


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pc, distributed, estimators, plot)
    for name in module.__all__
}


@pytest.mark.parametrize("name", PUBLIC)
def test_help_stands_alone(name):
    matplotlib.use("agg")
    thing = PUBLIC[name]
    text, signature = inspect.getdoc(thing), inspect.signature(thing)
    run_examples(text, name, {})
    pyplot.close("all")
    assert thing.__name__ in inspect.getsource(thing)
    assert not re.search(r"[Aa]s in `|those of `", text)
    sections = set(re.findall(r"(?m)^(\w+)\n---", text))
    if isinstance(thing, type) and issubclass(thing, Result):
        assert all(each in text for each in signature.parameters if not each.startswith("_"))
    elif signature.parameters:
        assert sections >= {"Parameters", "References", "Examples"}
        assert sections & {"Returns", "Attributes"} or thing in (
            pc.Gower,
            pc.Minkowski,
            pc.Haversine,
        )
        assert all(re.search(rf"(?m)^(\w+, )*{each}\b.* : ", text) for each in signature.parameters)
        assert len(str(signature)) < 60 * len(signature.parameters) + 40
