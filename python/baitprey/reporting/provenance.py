"""What was done: inputs with their checksums, the options, and a paragraph for a manuscript."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baitprey._core import __version__
from baitprey.analysis.interactions import Cutoff
from baitprey.io.text.files import as_path
from baitprey.model.groups import Groups
from baitprey.model.study import Study
from baitprey.runtime.wording import counted
from baitprey.scores.methods import METHODS, Method
from baitprey.scores.scoring import Scoring

# The folders of an absolute path: after a drive, a server, a tilde or a bare slash.
_FOLDERS = re.compile(
    r"""(?<![^\s("'=|])(?:[A-Za-z]:[\\/]|\\\\|~?/(?=[^\s/]))(?:[^\\/\n|:]*(?<!\s)[\\/])*"""
)


class Input(NamedTuple):
    name: str
    size: str
    sha256: str


def input_paths(study: Study, scoring: Scoring) -> list[Path]:
    """The files behind the study and its options."""
    return list(dict.fromkeys(_files_of([study, *scoring.options.values()])))


def _files_of(value: object) -> list[Path]:
    if isinstance(value, list | tuple):
        return [path for item in value for path in _files_of(item)]
    if isinstance(value, Study):
        return [*map(Path, value.sources)]
    # Path.is_file raises on text that is too long for a name.
    if isinstance(value, str | os.PathLike) and os.path.isfile(as_path(value)):  # noqa: PTH113
        return [as_path(value)]
    return []


def checksums(paths: Iterable[Path]) -> Iterator[Input]:
    for path in paths:
        if not path.is_file():
            yield Input(path.name, "", "no longer there when the report was made")
            continue
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        yield Input(path.name, f"{path.stat().st_size:,}", digest)


def without_folders(text: str, paths: Iterable[Path] = ()) -> str:
    r"""The text with only the last part of each absolute path, which is nobody else's business.

    >>> without_folders(r"D:\Ann Lee\run_1.raw"), without_folders("MS/MS count, 1 / 2")
    ('run_1.raw', 'MS/MS count, 1 / 2')
    """
    for path in sorted(paths, key=lambda path: -len(str(path))):
        text = text.replace(str(path), path.name)
    return _FOLDERS.sub("", text)


def describe(value: object) -> str:
    """An option's value, briefly."""
    if isinstance(value, list | tuple):
        return ", ".join(map(describe, value)) or "none"
    if files := _files_of(value):
        return ", ".join(path.name for path in files)
    if isinstance(value, Groups):
        return Path(value.name).name
    if value is None:
        return "none"
    return str(value) if np.isscalar(value) else f"a {type(value).__name__}"


def settings(scoring: Scoring, **others: Any) -> dict[str, str]:
    """The options that bear on the result; the number of threads does not."""
    everything = {"method": scoring.method.name, **scoring.settings(scoring.method), **others}
    return {name: describe(value) for name, value in everything.items() if name != "threads"}


def methods_paragraph(
    study: Study, scoring: Scoring, cutoff: Cutoff, done: Mapping[str, bool]
) -> str:
    """`done` says whether there are ``mocks``, ``dots``, ``pairs`` and ``complexes``."""
    method, is_control = scoring.method, study.runs.is_control
    controls = int(is_control.sum())
    values = "Spectral counts" if study.quantity == "counts" else "Protein intensities"
    sentences = [
        f"{values} from {counted(len(is_control) - controls, 'purification')} of "
        f"{counted(len(set(study.runs.baits[~is_control])), 'bait')} and "
        f"{counted(controls, 'negative control') if controls else 'no negative controls'} were "
        f"scored with the {method.title} method ({_cited(method)}) as implemented in baitprey "
        f"{__version__}{_options_clause(study, scoring)}.",
        f"Interactions with {cutoff} were considered confident, excluding each bait's own protein.",
    ]
    if done["mocks"]:
        sentences.append(
            "To estimate the number of background hits, subsets of the controls were scored as "
            "mock baits against the remaining controls."
        )
    if done["pairs"]:
        pairs = METHODS["coenrichment"]
        sentences.append(
            f"Associations between preys were ranked by {pairs.title.lower()} ({_cited(pairs)})"
            + (" and clustered into complexes." if done["complexes"] else ".")
        )
    if done["dots"]:
        sentences.append(
            "The dot plot follows the conventions of ProHits-viz "
            "(Knight et al., Nat Methods 14:645, 2017)."
        )
    return " ".join(sentences)


def _cited(method: Method) -> str:
    """The citation without brackets of its own."""
    return re.sub(r" \((\d{4})\)", r", \1", method.citation)


def _options_clause(study: Study, scoring: Scoring) -> str:
    options, defaults = scoring.settings(scoring.method), scoring.method.options
    runs, parts = study.runs, []
    if (kept := options.pop("top_controls", None)) and kept < runs.is_control.sum():
        parts.append(f"each prey's {kept} highest control values")
    most = study.replicates.sizes.max()
    if (kept := options.pop("best_replicates", None)) and kept < most:
        parts.append(f"the best {counted(kept, 'replicate')} of each interaction")
    for name, value in options.items():
        if name != "threads" and describe(value) != describe(defaults[name].default):
            parts.append(f"{name} = {describe(value)}")
    return f", using {' and '.join(parts)}" if parts else ""
