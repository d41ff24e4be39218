"""Builds the site from the README and docs/: python3 dev.py docs

The pages are plain Markdown that also reads on a git host. What only the site has, its navigation
and the reference made from the source, is added to them here.
"""

import inspect
import re
import shutil
from pathlib import Path

import baitprey
import click
from baitprey.cli.commands import baitprey as commands

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "tutorial": "Tutorial",
    "how-to": "How-to guides",
    "methods": "Methods",
    "reference": "Reference",
    "development": "Development",
}
# A name belongs to the first topic that has the start of its module's name.
TOPICS = {
    "Reading and writing": ("io", "scores.results"),
    "The study": ("model.study", "model.groups"),
    "Partners of a bait": ("scores.preys", "scores.scoring"),
    "Changes between conditions": ("scores.contrasts",),
    "Pairs of proteins": ("scores.pairs",),
    "From scores to a paper": ("analysis", "reporting"),
    "Simulated studies": ("simulation",),
    "Methods of your own": ("scores.methods", "model.schema"),
    "Errors": ("runtime",),
}
# What the docs show is released, and these serve only the package's other modules.
INTERNAL = {
    *("atomic", "check_output", "match", "aliases", "listed", "locate", "reading_notes", "cells"),
    *("bait_matches", "bait_proteins", "is_own", "with_cells", "with_runs", "comparisons", "part"),
    "in_name_order",
}

project = "baitprey"
release = baitprey.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
# The source folder is the repository's root, so that every relative link holds as it is written.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "target"]  # Or Sphinx looks through all their files.
myst_heading_anchors = 4
default_role = "py:obj"
autodoc_default_options = {"member-order": "bysource", "exclude-members": ",".join(INTERNAL)}
autodoc_typehints = "none"
autosummary_generate = False
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_title = f"baitprey {release}"
html_show_copyright = html_copy_source = False


def navigation(readme):
    """Every page of every folder: first those that the README's table lists, in its order."""
    listed = re.findall(r"\((docs/\S+\.md)\)", readme.partition("\n## Documentation\n")[2])
    for folder, caption in FOLDERS.items():
        found = sorted(f"docs/{folder}/{page.name}" for page in ROOT.glob(f"docs/{folder}/*.md"))
        pages = [page for page in dict.fromkeys([*listed, *found]) if page in found]
        pages += ["CHANGELOG.md"] * (folder == "development")
        yield fenced("{toctree}", ":hidden:", f":caption: {caption}", *pages)


def python_reference(_):
    names = {topic: [] for topic in TOPICS}
    for name in sorted(set(baitprey.__all__) - {"__version__"}, key=str.lower):
        home = getattr(baitprey, name).__module__.removeprefix("baitprey.")
        names[next(t for t, starts in TOPICS.items() if home.startswith(starts))].append(name)
    for topic, own in names.items():
        yield f"## {topic}"
        yield documented(baitprey, own)
    for module in (baitprey.plots, baitprey.io, baitprey.reference, baitprey.reference.matrices):
        yield f"## {module.__name__}"
        yield fenced("{eval-rst}", f".. automodule:: {module.__name__}")
        yield documented(module, list(functions_of(module)))


def functions_of(module):
    """Those that are public, without any that the package itself offers."""
    for name, function in inspect.getmembers(module, inspect.isfunction):
        is_own = function.__module__ == module.__name__ and not name.startswith("_")
        is_public = name in module.__all__ if hasattr(module, "__all__") else is_own
        if is_public and name not in INTERNAL and function is not getattr(baitprey, name, None):
            yield name


def documented(module, names):
    lines = [f".. currentmodule:: {module.__name__}", "", ".. autosummary::", "   :nosignatures:"]
    lines += ["", *(f"   {name}" for name in names), ""]
    for name in names:
        if inspect.isclass(value := getattr(module, name)):
            # Users get these from a reader or from `analyse`, and never call them.
            call = "()" if value in (baitprey.Study, baitprey.Groups, baitprey.Analysis) else ""
            lines += [f".. autoclass:: {name}{call}", "   :members:", ""]
        elif inspect.isfunction(value):
            lines += [f".. autofunction:: {name}", ""]
        else:
            lines += [f".. data:: {name}", "", f"   {inspect.getdoc(value)}", ""]
    return fenced("{eval-rst}", *lines)


def command_reference(_, parent=None):
    parent = parent or click.Context(commands, info_name="baitprey", terminal_width=84)
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield f"{'#' * len(context.command_path.split())} {context.command_path}"
        yield fenced("text", context.get_help())
        if isinstance(context.command, click.Group):
            yield from command_reference(_, context)


def fenced(kind, *lines):
    return "\n".join([f"```{kind}", *lines, "```"])


ADDITIONS = {
    "README": navigation,
    "docs/reference/python": python_reference,
    "docs/reference/commands": command_reference,
}


def complete(app, page, source):
    if page in ADDITIONS:
        source[0] = "\n\n".join([source[0], *ADDITIONS[page](source[0])])


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", complete)
    app.connect("build-finished", add_index)
