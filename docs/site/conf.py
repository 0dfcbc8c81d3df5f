"""The manual as a site: `make docs`. Its source is the checkout, so links work as they are."""

import shutil
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

import concordant

project, release = "concordant", concordant.__version__
extensions = ["myst_parser", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md", "docs/**.rst", "examples/*.md"]
exclude_patterns = [".*", "docs/site/templates"]
templates_path = [str(Path(__file__).with_name("templates"))]

myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 3
highlight_language = "text"

default_role = "py:obj"
autosummary_context = {"exported": concordant.__all__}  # Sphinx overlooks names that load lazily
autosummary_filename_map = {  # `Roc` and `roc` would share a file on macOS and Windows
    f"concordant.{name}": f"class.{name}" for name in concordant.__all__ if name[0].isupper()
}
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = napoleon_use_rtype = False

html_theme = "furo"
html_title = f"concordant {release}"
html_math_renderer = "mathml"
html_show_copyright = html_copy_source = False
html_static_path, html_css_files = ["manual.css"], ["manual.css"]

SIDEBAR = {
    "Guides": "biomarkers accuracy readers adjusting pooling optimism survival screening credit "
    "machine-learning files report large-data",
    "Reference": "reference site/api equivalents methods why-auc-is-concordance performance",
    "Project": "architecture ../examples/README ../CHANGELOG",
}


def add_sidebar(app, name, source):
    """Sphinx wants it in the front page, where other viewers of the README would print it."""
    if name == root_doc:
        for caption, pages in SIDEBAR.items():
            entries = "".join(f"docs/{page}\n" for page in pages.split())
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"


def write_formula(writer, node):
    """Browsers draw MathML themselves, so the site needs no network."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def hide_constructor(app, kind, name, value, options, signature, returned):
    """Results come from functions. Only a class that describes parameters is for users to call."""
    return ("", None) if kind == "class" and "Parameters" not in value.__doc__ else None


def skip_tuple_field(app, kind, name, value, skip, options):
    return True if str(value.__doc__).startswith("Alias for field") else None


def add_index(app, error):
    if error is None:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_sidebar)
    app.connect("autodoc-process-signature", hide_constructor)
    app.connect("autodoc-skip-member", skip_tuple_field)
    app.connect("build-finished", add_index)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
