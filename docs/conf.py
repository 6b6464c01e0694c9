"""Settings for Sphinx. A build also redraws the pictures of the README and the gallery."""

import doctest
import re
from contextlib import chdir
from pathlib import Path

import matplotlib

import peakcore

project, release = "peakcore", peakcore.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False
default_role = "code"
myst_heading_anchors = 2
autodoc_typehints, autodoc_member_order = "none", "bysource"
napoleon_use_ivar, napoleon_use_param = True, False

matplotlib.use("agg")
ROOT = Path(__file__).parent.parent
readme_names: dict[str, object] = {}
with chdir(ROOT / "docs" / "gallery"):
    for example in doctest.DocTestParser().get_examples((ROOT / "README.md").read_text("utf-8")):
        exec(example.source, readme_names)
    for page in Path().glob("*.md"):
        exec("".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)), {})


def hide_result_constructors(app, kind, name, thing, options, signature, returns):
    """Only the functions make results, and their constructors take private fields too."""
    is_result = (
        kind == "class" and "__dataclass_fields__" in vars(thing) and thing.__eq__ is object.__eq__
    )
    return ("", None) if is_result else None


def escape_fitted_names(app, what, name, thing, options, lines) -> None:
    """reStructuredText takes a name such as `labels_` for a link."""
    for i, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...", ".. ")):
            lines[i] = re.sub(r"(?<=[a-z])_(?![\w`])", r"\\_", line)


def setup(app):
    app.connect("autodoc-process-docstring", escape_fitted_names, priority=900)
    app.connect("autodoc-process-signature", hide_result_constructors)
