"""The docs site: sphinx-build -W docs build/site."""

from importlib.metadata import version as installed_version

project = "fastcluster_metrics"
release = installed_version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
smartquotes = False  # Quotes in a docstring are Python's.

myst_heading_anchors = 2
default_role = "py:obj"  # A name in backticks links to its entry.
add_module_names = False
autodoc_typehints = "none"  # The docstrings give the types in words.
autodoc_preserve_defaults = True
napoleon_use_ivar = True
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
