"""The manual as a site; `scripts/docs` builds it."""

from pydantic import BaseModel

import camus

project, author, release = "CAMUS", "The CAMUS developers", camus.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

html_theme = "furo"
html_title = f"CAMUS {release}"
html_show_copyright = False
myst_heading_anchors = 4
smartquotes = False  # they would turn the hyphens of --flags into dashes

default_role = "literal"
autodoc_default_options = {"members": True, "exclude-members": "model_config"}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
python_use_unqualified_type_names = True
maximum_signature_line_length = 100

nitpicky = True
# Types in signatures mostly belong to other libraries, whose inventories an offline build cannot fetch.
nitpick_ignore_regex = [("py:(class|obj)", ".*")]


def short_signature(app, what, name, target, options, signature, returns):
    """Pydantic's signatures spell out every validator."""
    return ("(**settings)", None) if isinstance(target, type) and issubclass(target, BaseModel) else None


def setup(app):
    app.connect("autodoc-process-signature", short_signature)
