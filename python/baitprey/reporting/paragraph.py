"""The paragraph for a manuscript's methods."""

import re
from collections.abc import Iterable, Iterator

from baitprey._core import __version__
from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import can_tell_stoichiometry
from baitprey.analysis.findings import evens_out_depth
from baitprey.analysis.provenance import describe
from baitprey.model import Table
from baitprey.runtime import Note, counted, some_of
from baitprey.scores.methods import METHODS, Method

_MISSING_INTENSITIES = {
    "saintexpress": "a missing intensity counted against an interaction, and in the model stood "
    "at the mean control intensity of the proteins that some control lacked",
}


def methods_paragraph(
    contents: Contents,
    complexes: Table | None,
    has_dots: bool = False,
    other: Method | None = None,
) -> str:
    """Of an output with these complexes, a dot plot, or an `other` method's scores."""
    # The tests of hits and of changes share some sentences.
    sentences = list(dict.fromkeys([*_data(contents), *_scores(contents), *_analyses(contents)]))
    others = {*contents.scored.scoring.as_asked().methods, other} - {contents.scored.deciding}
    for method in filter(others.__contains__, METHODS.values()):
        sentences.append(f"For comparison, we give the scores of the {_named(contents, method)}.")
    if complexes is not None:
        sentences.append(
            "Associations between preys were ranked by their co-enrichment across the baits"
            + (", and clustered into complexes." if complexes else ".")
        )
    if has_dots:
        sentences.append(
            "The dot plot follows the conventions of ProHits-viz "
            "(Knight et al., Nat Methods 14:645, 2017)."
        )
    return contents.scored.private(" ".join(sentences))


def _data(contents: Contents) -> Iterator[str]:
    study = contents.study
    is_ours = contents.scored.deciding.name == "partners"
    quantities = list(contents.quality.measured)[: 1 + is_ours]
    values = " and ".join(quantities).replace("counts", "spectral counts").capitalize()
    source = f", as reported by {study.program}," if study.program else ""
    yield (
        f"{values} of {counted(contents.quality.proteins_in_all, 'protein')}{source} from "
        f"{contents.runs_in_words} were analysed with baitprey {__version__}."
    )
    dropped = [f"We {note[0].lower()}{note[1:]}" for note in _of_kind(study.notes, "dropped")]
    yield from dropped or ["No protein or run of the input was removed."]


def _scores(contents: Contents) -> Iterator[str]:
    method, found = contents.scored.deciding, contents.found
    if method.name == "partners":
        yield from _of_kind(found.table.notes, "method")
    else:
        yield f"Interactions were scored with the {_named(contents, method)}."
    if method.name in METHODS.homes.keys() - {"partners"}:
        missing = "a protein that a run did not identify counted as zero"
        if contents.study.quantity != "counts":
            missing = _MISSING_INTENSITIES.get(method.name, missing)
        depth = "were" if evens_out_depth(contents.scored) else "were not"
        yield f"Values {depth} normalised for each run's depth; {missing}."
    if contents.study.replicates.notes:
        yield (
            "Each bait was compared with the controls of its own condition where there were at "
            "least two, and otherwise with all."
        )
    if any(contents.study.replicates.groups):
        yield "Each bait was compared only with the controls of its group."
    yield f"Preys with {found.rule}, other than the bait itself, were called hits."


def _analyses(contents: Contents) -> Iterator[str]:
    scored = contents.scored
    if can_tell_stoichiometry(contents.study):
        amounts = "amounts over protein length" if contents.study.ibaq is None else "iBAQ values"
        yield (
            f"Stoichiometries are {amounts}, less the controls' mean, relative to the bait's "
            "(after Hein et al., Cell 163:712, 2015)."
        )
    if scored.draws:
        yield (
            "To estimate the number of background hits, subsets of the controls were scored as "
            "mock baits against the remaining controls."
        )
    if contents.compared is not None:
        contrasts = dict.fromkeys(contents.compared.key_of_baits("Contrast"))
        yield f"Changes were tested for {some_of(contrasts, 12)}."
        yield from _of_kind(contents.compared.table.notes, "method")
        yield f"Partners with {contents.compared.rule} were called changed."
    if contents.gene_sets is not None:
        yield f"Gene sets were taken from {describe(scored.sets)}."
        yield from _of_kind(contents.gene_sets.notes, "method")
    if scored.known:
        yield f"Known interactions were taken from {describe(scored.known)}."


def _of_kind(notes: Iterable[str], kind: str) -> list[str]:
    return [note for note in notes if Note.of(note).kind == kind]


def _named(contents: Contents, method: Method) -> str:
    # The citation stands in brackets, so it loses its own.
    citation = method.citation and re.sub(r" \((\d{4})\)", r", \1", f" ({method.citation})")
    options, study, parts = contents.scored.scoring.settings(method), contents.study, []
    most = max(len(comparison.controls) for comparison in study.replicates.comparisons)
    if (kept := options.pop("top_controls", None)) and kept < most:
        parts.append(f"each prey's {kept} highest control values")
    if (kept := options.pop("best_replicates", None)) and kept < study.replicates.sizes.max():
        parts.append(f"the best {counted(kept, 'replicate')} of each interaction")
    for name, value in options.items():
        if name != "threads" and describe(value) != describe(method.options[name].default):
            parts.append(f"{name} = {describe(value)}")
    return f"{method.title} method{citation}" + f", using {' and '.join(parts)}" * bool(parts)
