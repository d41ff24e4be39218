"""The paragraph for a manuscript's methods."""

from __future__ import annotations

import re
from collections.abc import Iterator

from baitprey._core import __version__
from baitprey.reporting.contents import Contents
from baitprey.reporting.provenance import describe
from baitprey.runtime.wording import counted, some_of
from baitprey.scores.methods import METHODS, Method
from baitprey.scores.scoring import Scoring

_MEDIAN_RATIOS = "Runs were brought to one depth by median ratios over their commonest proteins"
_SHARES = "Values were taken as shares of their run"
_DEPTH = {"partners": _MEDIAN_RATIOS, "mist": _SHARES, "fold_changes": _SHARES}
_AS_MEASURED = "Values were not normalised for depth"
_MISSING_INTENSITIES = {
    "saintexpress": "a missing intensity counted against an interaction, and in the model stood "
    "at the mean control intensity of the proteins that some control lacked",
}
# How the notes of a study say that something of the input was not used.
_DROPPED = re.compile(r"(Dropped|Left out|Skipped|Removed|Ignored) (?!([\d,]+|the) column)")


def evens_out_depth(scoring: Scoring, method: Method) -> bool:
    return _depth(scoring, method) != _AS_MEASURED


def _depth(scoring: Scoring, method: Method) -> str:
    usual = _DEPTH.get(method.name, _AS_MEASURED)
    return _MEDIAN_RATIOS if scoring.settings(method).get("normalize") else usual


def methods_paragraph(contents: Contents, has_dots: bool = False) -> str:
    sentences = [*_data(contents), *_scores(contents), *_analyses(contents)]
    if has_dots:
        sentences.append(
            "The dot plot follows the conventions of ProHits-viz "
            "(Knight et al., Nat Methods 14:645, 2017)."
        )
    return contents.private(" ".join(sentences))


def _data(contents: Contents) -> Iterator[str]:
    study = contents.study
    controls, sets = int(study.runs.is_control.sum()), study.replicates
    values = "Spectral counts" if study.quantity == "counts" else "Intensities"
    source = f", as reported by {study.program}," if study.program else ""
    conditions = (
        f" in {counted(len(set(sets.conditions)), 'condition')}" * study.runs.has_conditions
    )
    yield (
        f"{values} of {counted(contents.quality.proteins_in_all, 'protein')}{source} from "
        f"{counted(len(study.runs) - controls, 'purification')} of "
        f"{counted(len(set(sets.baits)), 'bait')}{conditions} and "
        f"{counted(controls, 'negative control') if controls else 'no negative controls'} were "
        f"analysed with baitprey {__version__}."
    )
    dropped = [note for note in study.notes if _DROPPED.match(note)]
    yield from (f"We {note[0].lower()}{note[1:]}" for note in dropped)
    if not dropped:
        yield "No protein or run of the input was removed."


def _scores(contents: Contents) -> Iterator[str]:
    scoring, method, found = contents.request.scoring, contents.deciding, contents.found
    yield f"Interactions were scored with the {_named(contents, method)}."
    is_verdict = found.cutoff.is_verdict
    if method.name == "partners":
        said = _statements(contents, contents.scoring_notes)
        others = tuple(other.title for other in scoring.methods if other is not method)
        unwanted = others if is_verdict else (*others, "A hit ")
        yield from (note for note in said if not note.startswith(unwanted))
    elif method.name in METHODS.homes:
        missing = "a protein that a run did not identify counted as zero"
        if contents.study.quantity != "counts":
            missing = _MISSING_INTENSITIES.get(method.name, missing)
        yield f"{_depth(scoring, method)}; {missing}."
    if contents.study.replicates.notes:
        yield (
            "Each bait was compared with the controls of its own condition where there were at "
            "least two, and otherwise with all."
        )
    if any(contents.study.replicates.groups):
        yield "Each bait was compared only with the controls of its group."
    if not is_verdict:
        yield f"Interactions with {found.cutoff} were considered confident."
    yield "A bait's own protein was never counted as a hit."
    for other in scoring.methods:
        if other is not method:
            yield f"For comparison, scores are also given by the {_named(contents, other)}."


def _analyses(contents: Contents) -> Iterator[str]:
    request = contents.request
    if contents.has_mocks:
        yield (
            "To estimate the number of background hits, subsets of the controls were scored as "
            "mock baits against the remaining controls."
        )
    if contents.changes is not None:
        contrasts = dict.fromkeys(contents.changes.key_of_baits("Contrast"))
        yield f"For each bait, conditions were compared ({some_of(contrasts, 12)})."
        yield from _statements(contents, contents.changes.table.notes)
    if contents.gene_sets is not None:
        yield f"Gene sets were taken from {describe(request.sets)}. {contents.gene_sets.notes[0]}"
    if request.known is not None:
        yield f"Known interactions were taken from {describe(request.known)}."
    if contents.pairs is not None:
        pairs = METHODS["coenrichment"]
        yield (
            f"Associations between preys were ranked by {pairs.title.lower()}{_cited(pairs)}"
            + (" and clustered into complexes." if contents.complexes else ".")
        )


def _statements(contents: Contents, notes: tuple[str, ...]) -> list[str]:
    """The notes in which a method says what it did, without its warnings."""
    others = {*contents.warnings, *contents.quality.by_condition.study.notes}
    return [note for note in notes if note not in {*others, *contents.study.replicates.notes}]


def _named(contents: Contents, method: Method) -> str:
    return f"{method.title} method{_cited(method)}{_options_clause(contents, method)}"


def _cited(method: Method) -> str:
    """The citation in brackets, without brackets of its own."""
    citation = re.sub(r" \((\d{4})\)", r", \1", method.citation)
    return citation and f" ({citation})"


def _options_clause(contents: Contents, method: Method) -> str:
    options, study, parts = contents.request.scoring.settings(method), contents.study, []
    most = max(len(comparison.controls) for comparison in study.replicates.comparisons)
    if (kept := options.pop("top_controls", None)) and kept < most:
        parts.append(f"each prey's {kept} highest control values")
    if (kept := options.pop("best_replicates", None)) and kept < study.replicates.sizes.max():
        parts.append(f"the best {counted(kept, 'replicate')} of each interaction")
    for name, value in options.items():
        if name != "threads" and describe(value) != describe(method.options[name].default):
            parts.append(f"{name} = {describe(value)}")
    return f", using {' and '.join(parts)}" if parts else ""
