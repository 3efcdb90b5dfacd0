"""The manual as a site; `scripts/docs` builds it."""

import camus

project, author, release = "CAMUS", "The CAMUS developers", camus.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

html_theme = "furo"
html_title = f"CAMUS {release}"
html_show_copyright = False
myst_heading_anchors = 4

default_role = "literal"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_use_ivar = True
python_use_unqualified_type_names = True
maximum_signature_line_length = 100

nitpicky = True
# Types in signatures mostly belong to other libraries, whose inventories an offline build cannot fetch.
nitpick_ignore_regex = [("py:(class|obj)", ".*")]
