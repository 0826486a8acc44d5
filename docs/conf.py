from importlib.metadata import version as installed_version

project = "sccd"
author = "The sccd developers"
copyright = author
version = release = installed_version("sccd")

# No intersphinx, which would need the network.
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_autodoc_typehints",
    "sphinx_copybutton",
]
exclude_patterns = ["_build", "**.ipynb_checkpoints"]
default_role = "literal"

napoleon_google_docstring = False
napoleon_use_rtype = False
typehints_defaults = "comma"
typehints_document_rtype_none = False
always_use_bars_union = True

myst_enable_extensions = ["colon_fence", "deflist", "dollarmath"]
myst_heading_anchors = 3
# The notebooks keep their outputs; `nox -s tutorials` runs them.
nb_execution_mode = "off"
nb_output_stderr = "remove"  # progress bars
nb_merge_streams = True

copybutton_exclude = ".linenos, .gp, .go"
html_theme = "sphinx_book_theme"
html_title = project
html_theme_options = {"navigation_with_keys": False, "use_download_button": True}
