"""FragPipe's manifest and experiment annotation as design sheets.

The manifest has no header: file, experiment, bioreplicate and data type. FragPipe calls a sample
``<experiment>_<bioreplicate>``, and gives it in the annotation the experiment's name up to the
first underscore as its condition, and 1 for a replicate that was not set. People edit both.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design.endings import without_replicate_endings
from baitprey.io.design.entries import Entries
from baitprey.io.design.matching import stem
from baitprey.io.text.rows import Row
from baitprey.model.arrays import Labels
from baitprey.runtime.wording import counted, some_of

MANIFEST = ("file", "experiment", "bioreplicate", "data type")

_QUANTIFIED_DIA = {"DIA", "DIA-QUANT"}
_LIBRARY = {"DIA-LIB", "GPF-DIA"}
_DATA_TYPES = {"DDA", "DDA+", *_QUANTIFIED_DIA, *_LIBRARY}


def is_manifest_row(row: Row) -> bool:
    return row.cell(3).upper() in _DATA_TYPES


def is_manifest(header: Sequence[str]) -> bool:
    return set(map(columns.key, MANIFEST)) <= set(map(columns.key, header))


def is_annotation(header: Sequence[str]) -> bool:
    keys = set(map(columns.key, header))
    return keys >= {"sample", "samplename", "condition"} and not keys.isdisjoint(("file", "plex"))


def from_manifest(entries: Entries) -> Entries:
    """DDA tables have a column for each sample, and DIA tables one for each file."""
    kinds = [kind.upper() for kind in entries.texts("datatype")]
    is_dia = not _QUANTIFIED_DIA.isdisjoint(kinds)
    if is_dia and (unknown := [row for row, kind in enumerate(kinds) if kind not in _DATA_TYPES]):
        raise entries.sheet.error(
            f'the data type "{kinds[unknown[0]]}" is unknown. Write DIA for a run that is '
            "quantified, or DIA-Lib for one that only serves the library.",
            entries.rows.lines[unknown[0]],
        )
    kept = np.array([kind in _QUANTIFIED_DIA if is_dia else kind not in _LIBRARY for kind in kinds])
    if not kept.any():
        raise entries.sheet.error("it lists only runs for a spectral library, and none to score.")
    if not kept.all():
        files = [stem(file) for file in np.array(entries.texts("file"), object)[~kept]]
        note = f"Left out {counted(len(files), 'run')} for the spectral library: {some_of(files)}."
        entries = entries.only(kept, note)
    experiments, replicates = entries.texts("experiment"), entries.texts("bioreplicate")
    names = ["_".join(filter(None, pair)) for pair in zip(experiments, replicates, strict=True)]
    runs = [Labels.of(names), entries.columns[entries.headers(["file"])[0]]]
    entries = replace(entries, runs=runs[::-1] if is_dia or not any(experiments) else runs)
    return entries.with_columns(
        bait=_baits(experiments, names), sample=_samples(names, replicates) if is_dia else []
    )


def from_annotation(entries: Entries) -> Entries:
    """For DIA, `sample` repeats the file, and `sample_name` is the sample."""
    samples, replicates = entries.texts("sample"), entries.texts("replicate")
    is_dia = samples == entries.texts("file")
    names = entries.texts("samplename") if is_dia else samples
    headers = entries.headers(["sample", "file", "samplename", "channel"])
    entries = replace(entries, runs=[entries.columns[header] for header in headers])
    conditions = entries.texts("condition")
    if not entries.headers(columns.BAIT):
        baits = _annotated_baits(entries, names)
        entries = entries.set_aside("condition").with_columns(bait=baits)
        if split := sorted({b for b, c in zip(baits, conditions, strict=True) if b != c}):
            note = (
                f"Took the baits {some_of(split)} from the samples' names, which FragPipe cuts "
                "short to make its conditions. A column named bait overrules that."
            )
            entries = replace(entries, notes=(note,))
    elif all(name.split("_")[0] == cut for name, cut in zip(names, conditions, strict=True)):
        entries = entries.set_aside("condition")
    return entries.set_aside("sample").with_columns(
        sample=_samples(names, replicates) if is_dia else []
    )


def _annotated_baits(entries: Entries, names: list[str]) -> list[str]:
    """A condition is a bait, unless it is as FragPipe cut it and holds different experiments.

    That shows in samples that end in their own replicate number, or that share one.
    """
    conditions, replicates = entries.texts("condition"), entries.texts("replicate")
    plexes, shown = entries.texts("plex"), entries.texts("samplename")
    rows_of = defaultdict(list)
    for row, condition in enumerate(conditions):
        rows_of[condition].append(row)
    experiments: dict[int, str] = {}
    for condition, rows in rows_of.items():
        samples = {names[row] for row in rows}
        repeats = len({(plexes[row], replicates[row]) for row in rows}) < len(samples)
        numbered = all(names[row].endswith(f"_{replicates[row]}") for row in rows)
        is_cut = all(name.split("_")[0] == condition for name in samples)
        # For a labelled sample with a name in three parts, FragPipe takes the second.
        is_middle = all(names[row].startswith(f"{shown[row]}_{condition}") for row in rows)
        if (is_cut and (numbered or repeats)) or (is_middle and repeats):
            experiments |= {r: names[r].rpartition("_")[0] if numbered else names[r] for r in rows}
    baits = _baits(list(experiments.values()), [names[row] for row in experiments])
    found = dict(zip(experiments, baits, strict=True))
    return [found.get(row, condition) for row, condition in enumerate(conditions)]


def _baits(experiments: list[str], samples: list[str]) -> list[str]:
    """An experiment with one sample can have the replicate in its own name, as in GFP_rep2."""
    samples_of = defaultdict(set)
    for experiment, sample in zip(experiments, samples, strict=True):
        samples_of[experiment].add(sample)
    single = [experiment for experiment, found in samples_of.items() if len(found) == 1]
    baits = dict(zip(single, without_replicate_endings(single), strict=True))
    return [baits.get(experiment, experiment) for experiment in experiments]


def _samples(names: list[str], replicates: list[str]) -> list[str]:
    """Files of one experiment and bioreplicate are one sample, as FragPipe has it for DDA.

    A number that all of an experiment's files share says nothing.
    """
    experiments = [name.removesuffix(f"_{n}") for name, n in zip(names, replicates, strict=True)]
    samples_of = defaultdict(set)
    for experiment, name in zip(experiments, names, strict=True):
        samples_of[experiment].add(name)
    samples = [n if len(samples_of[e]) > 1 else "" for e, n in zip(experiments, names, strict=True)]
    stated = list(filter(None, samples))
    return samples if len(set(stated)) < len(stated) else []
