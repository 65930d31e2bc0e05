"""Sphinx's settings for the manual. `make docs` builds it into build/docs."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from docs.generate import fill_in
from tournaments.version import __version__

project, release = "Gelt", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]

myst_heading_anchors = 3
smartquotes = False  # they would turn an option's two hyphens into a dash
default_role = "literal"  # docstrings put code between single backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path, html_css_files = ["site.css"], ["site.css"]
html_title = f"Gelt {release}"
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False


def setup(app):
    def generate(app, page, source):
        source[0] = fill_in(source[0])

    app.connect("source-read", generate)
