"""Settings for Sphinx. A build also redraws the gallery's pictures."""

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
with chdir(Path(__file__).parent / "gallery"):
    for page in Path().glob("*.md"):
        exec("".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)), {})
