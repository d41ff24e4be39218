"""The tables of upstream programs, each described by how it names its columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from math import inf
from typing import ClassVar, NamedTuple

import numpy as np

from baitprey.io.columns import key, words
from baitprey.io.layouts.identities import where
from baitprey.io.layouts.quantity import LARGEST_LOG2
from baitprey.io.text import Row, Sheet
from baitprey.model import Floats, Labels, Mask

Patterns = Mapping[str, tuple[str, ...]]
LeftOut = Iterator[tuple[Mask, str]]


class Header:
    """A table's header, with nothing in place of the names that are known not to be runs."""

    def __init__(self, names: Sequence[str], no_runs: Collection[int] = ()) -> None:
        self.names = ["" if at in no_runs else name for at, name in enumerate(names)]
        self.keys = set(map(key, names))
        self._text = "\n".join(self.names).casefold()

    def has(self, *parts: str) -> bool:
        return any(part in self._text for part in parts)

    def has_any(self, keys: Iterable[str]) -> bool:
        return not self.keys.isdisjoint(keys)


class RunColumn(NamedTuple):
    name: str
    at: int
    batch: str = ""
    alias: str = ""
    """A shorter name that a design may use."""


class Program:
    """What there is to say of a table with a row for each protein. By default a plain one."""

    name = "plain"
    program = ""
    runs: ClassVar[Patterns] = {}
    """For each quantity, patterns for a run's header, the best first. A space is any of `` ._``.

    Their groups are the fields of `RunColumn`. Without patterns, any column of numbers is a run.
    """
    signs: tuple[str, ...] = ()
    """A header that holds none of these matches no pattern."""
    marks: tuple[str, ...] = ()
    """Keys of columns that give the program away."""
    no_runs = ""
    """A pattern for the names that are no runs, though they stand like them."""
    quantity: str | None = None
    """What the runs hold, where their headers do not say."""
    columns: ClassVar[Patterns] = {}
    """For each role the keys of its column, where they are not the usual ones."""
    has_a_row_for_each_gene = False

    def fit(self, header: Header) -> float:
        """How many runs there are, and two more if a mark is there too. Infinite beyond doubt."""
        most = max(map(len, self.choices(header, self.runs)), default=0)
        return most and most + 2 * header.has_any(self.marks)

    def choices(
        self, header: Header, kinds: Iterable[str], listed: Collection[str] = ()
    ) -> list[list[RunColumn]]:
        """The runs of each pattern that has any. What a design has `listed` is always a run."""
        choices = []
        for pattern in (p for kind in kinds if header.has(*self.signs) for p in self.runs[kind]):
            matches = enumerate(map(compiled(pattern).fullmatch, header.names))
            runs = (RunColumn(at=at, **match.groupdict("")) for at, match in matches if match)
            choices.append([r for r in runs if r.name in listed or not self.is_no_run(r.name)])
        return list(filter(None, choices))

    def is_no_run(self, name: str) -> bool:
        return bool(compiled(self.no_runs).fullmatch(name))

    def run_of(self, name: str) -> str:
        """The run that a whole header stands for, whatever its quantity."""
        return next((runs[0].name for runs in self.choices(Header([name]), self.runs)), name)

    def find(self, sheet: Sheet, role: str) -> int | None:
        return sheet.find(self.columns[role]) if role in self.columns else None

    def stated_quantity(self, sheet: Sheet, above: Sequence[Row]) -> str | None:
        """`above` are the rows before the header."""
        return self.quantity

    def measured(self, sheet: Sheet, values: Floats, kind: str | None) -> str | None:
        """What the values are, where that depends on a setting that only they show."""
        return kind

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """Rows that are no proteins of their own, each kind with the end of a sentence on it."""
        return iter(())

    def ids(self, cells: Labels) -> Labels:
        return cells


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", "[ ._]"), re.IGNORECASE)


class MaxQuant(Program):
    """proteinGroups.txt. A header without an experiment is a sum over all of them."""

    name = program = "MaxQuant"
    signs = ("count", "intensity", "ibaq")
    marks = ("majorityproteinids",)
    runs = {
        "counts": ("MS.?MS count (?P<name>.+)",),
        "intensities": ("Intensity (?P<name>.+)",),
        "lfq": ("LFQ intensity (?P<name>.+)",),
        "ibaq": ("iBAQ (?!peptides$)(?P<name>.+)",),
    }


class MaxQuantSilac(Program):
    """Each channel is a run. An experiment's own columns, counts included, are sums of these."""

    name, program = "MaxQuant SILAC", "MaxQuant"
    signs = ("intensity", "ibaq")
    runs = {
        "intensities": ("Intensity (?P<name>[LMH] .+)",),
        "lfq": ("LFQ intensity (?P<name>[LMH] .+)",),
        "ibaq": ("iBAQ (?P<name>[LMH] .+)",),
    }

    def fit(self, header: Header) -> float:
        """Label-free experiments can be named L_1 and H_1 too, but then they have no sums."""
        for runs in self.choices(header, self.runs):
            family = header.names[runs[0].at].removesuffix(runs[0].name)
            sums = {family + part for run in runs for part in (run.name[0], run.name[2:])}
            if len({run.name[0].upper() for run in runs}) > 1 and not sums.isdisjoint(header.names):
                return inf
        return 0


class MaxQuantTmt(Program):
    """Each channel of each plex is a run. Counts and plain intensities are of whole plexes."""

    name, program = "MaxQuant TMT", "MaxQuant"
    signs = ("reporter",)
    runs = {
        "intensities": tuple(
            rf"(?P<name>Reporter intensity {kind}(?P<alias>\d+{plex}))"
            for kind in ("corrected ", "", "not corrected ")
            for plex in (" (?P<batch>.+)", "")
        )
    }

    def fit(self, header: Header) -> float:
        return inf if super().fit(header) else 0


def _fragpipes(ending: str) -> tuple[str, ...]:
    """``A Unique Intensity`` is not the intensity of a run ``A Unique``; ``A_Total`` is a run."""
    kinds = "Unique|Total|Razor|MaxLFQ"
    plain = rf"(?!.*( )({kinds})(\1MaxLFQ)?\1{ending}$)(?P<name>.+) {ending}"
    return plain, *(rf"(?P<name>.+) {kind} {ending}" for kind in ("Razor", "Total"))


class FragPipe(Program):
    """combined_protein.tsv."""

    name = program = "FragPipe"
    signs = ("count", "intensity")
    marks = ("entryname",)
    runs = {
        "counts": _fragpipes("Spectral Count"),
        "intensities": _fragpipes("Intensity"),
        "lfq": ("(?P<name>.+) MaxLFQ Intensity",),
    }
    no_runs = "combined|summarized"

    def fit(self, header: Header) -> float:
        """One experiment's protein.tsv has no runs, though "Total Intensity" looks like one."""
        is_of_one = header.has_any(("uniquespectralcount", "uniqueintensity"))
        return 0 if is_of_one else super().fit(header)


class FragPipeTmt(Program):
    """``Index`` is the gene in the table of genes, and the protein in that of proteins."""

    name, program = "FragPipe TMT", "FragPipe"
    marks = words("numberpsm maxpepprob referenceintensity")
    no_runs = "Number ?PSM|Max ?Pep ?Prob|Reference ?Intensity|Ref ?D?Int .*"
    quantity = "intensities"
    columns = {"prey": words("proteinid index"), "gene": words("gene index")}
    has_a_row_for_each_gene = True
    _USUAL_RATIO = 4

    def fit(self, header: Header) -> float:
        return inf if "index" in header.keys and header.has_any(self.marks) else 0

    def measured(self, sheet: Sheet, values: Floats, kind: str | None) -> str | None:
        """Logarithms are the default. The table of ratios has the very same header."""
        seen = values[values != 0]
        if len(seen) and np.median(seen) < self._USUAL_RATIO:
            raise sheet.error(
                "it holds ratios to a reference, which say nothing of how much there is of a "
                "protein. Give abundance_protein_*.tsv or abundance_gene_*.tsv of the same folder."
            )
        return "log2" if seen.max(initial=0) <= LARGEST_LOG2 else kind


# What stands between words: "Abundances (Normalized): F1: 126, Sample".
_GAP = r"[\W_]+"
_CHANNEL = rf"(?P<batch>F\d+){_GAP}(1[1-3]\d[NCD]*|Light|Medium|Heavy)"
_RUN = rf"(?P<name>(?P<alias>({_CHANNEL}|F\d+)(?![^\W_]))?.*)"
_NO_SAMPLE = rf"(?![\W_]|(Ratios?|Counts?|CV|Standard{_GAP}Error)(?![^\W_]))"
_FAMILIES = (
    "Abundance",
    "Area",
    *(f"Abundances{_GAP}{k}" for k in ("Normalized", "Scaled", "Grouped")),
)


class Discoverer(Program):
    """The table of proteins, with its usual headers or its R-friendly ones."""

    name = program = "Proteome Discoverer"
    signs = ("abundance", "area", "psm")
    marks = words("master aas xaas numberofaas calcpi sumpepscore")
    runs = {
        "intensities": (
            *(rf"{family}{_GAP}{_NO_SAMPLE}{_RUN}" for family in _FAMILIES),
            rf"(?P<name>[A-Z]+\d+){_GAP}Area",
        ),
        "counts": (
            rf"(X?\W+|Number{_GAP}of{_GAP})PSMs?({_GAP}by{_GAP}Search{_GAP}Engine)?{_GAP}"
            r"(?P<name>(?P<alias>[A-Z]+\d+)(?![^\W_]).*)",
        ),
    }
    columns = {
        "prey": ("accession",),
        "length": words("aas xaas numberofaas"),
        "gene": words("genesymbol gene"),
        "master": ("master",),
        "confidence": words("proteinfdrconfidencecombined proteinfdrconfidence"),
    }

    def fit(self, header: Header) -> float:
        choices = self.choices(header, self.runs) if "accession" in header.keys else []
        is_marked = header.has_any(self.marks) or any(run.alias for c in choices for run in c)
        return inf if choices and is_marked else 0

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """The other members of a group share the master's peptides, and would count them again."""
        others = where(texts["master"], ".*(Candidate|Rejected)|None|False")
        # pandas reads None as an empty cell.
        others |= where(texts["master"], "") & any(texts["master"].names)
        yield others, "not the master of its protein group"
        yield where(texts["confidence"], "Low"), "of low confidence"


class Scaffold(Program):
    """The Samples report, which holds whatever was on display when it was exported."""

    name = program = "Scaffold"
    no_runs = (
        "Visible.?|Starred.?|Protein Grouping Ambiguity|Quantitative (Variance|Profile)|Taxonomy"
        "|(T.?Test|ANOVA|Fisher.?s|Mann.Whitney|Kruskal.Wallis|Coefficient of|Fold Change)"
        "(?![a-z]).*"
    )
    columns = {"prey": ("accessionnumber",), "number": (), "description": ()}
    _PROTEINS = "identifiedproteins"
    _DISPLAYS: ClassVar = {
        None: "probability|percent|coverage|NSAF|emPAI",
        "intensities": r"intensity|\bTIC\b|iBAQ|area",
        "counts": "spectr|peptide",
    }

    def fit(self, header: Header) -> float:
        has_proteins = any(self._PROTEINS in name for name in header.keys)
        return inf if has_proteins and "accessionnumber" in header.keys else 0

    def find(self, sheet: Sheet, role: str) -> int | None:
        """The descriptions stand under "Identified Proteins (60)", and the numbers under "#"."""
        if role == "description":
            return next(at for at, name in enumerate(sheet.header) if self._PROTEINS in key(name))
        if role == "number":
            return sheet.header.index("#") if "#" in sheet.header else None
        return super().find(sheet, role)

    def stated_quantity(self, sheet: Sheet, above: Sequence[Row]) -> str | None:
        cells = (cell.partition("Displaying:")[2] for row in above for cell in row.cells)
        shown = next(filter(None, cells), "").strip()
        kinds = [kind for kind, said in self._DISPLAYS.items() if compiled(said).search(shown)]
        if None in kinds:
            raise sheet.error(
                f"it shows the {shown}, which is neither a count nor an intensity. In Scaffold, "
                "display the Total Spectrum Count and export the Samples report again."
            )
        return kinds[0] if kinds else None

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """Cluster 7 is followed by its proteins 7.1 and 7.2, unless it was folded up."""
        is_member = where(texts["number"], r"\d+[.,]\d+")
        is_cluster = where(texts["description"], "Cluster.of..*") & ~is_member
        yield is_cluster & np.append(is_member[1:], False), "a cluster whose proteins follow it"

    def ids(self, cells: Labels) -> Labels:
        """Without how many more accessions a protein has, or how many proteins a cluster."""
        more = re.compile(r"( \(\+\d+\)| \[\d+\])+$")
        return cells.mapped(partial(more.sub, ""))


def _spectronauts(*endings: str) -> tuple[str, ...]:
    return tuple(rf"(X?[\[.]\d+[\].] )?(?P<name>.+) PG {ending}" for ending in endings)


class Spectronaut(Program):
    """The pivot report. A protein's values can stand again in a row for each of its peptides."""

    name = program = "Spectronaut"
    signs = ("pg",)
    marks = words("pgproteingroups pgproteinaccessions")
    runs = {
        "intensities": _spectronauts("Quantity", "MS2Quantity", "MS1Quantity"),
        "log2": _spectronauts("Log2Quantity"),
        "ibaq": _spectronauts("IBAQ"),
        "peptides": _spectronauts(r"NrOfStrippedSequences(Identified|Used\w+|Measured)"),
    }

    def fit(self, header: Header) -> float:
        """Also if the user chose no quantity for the report."""
        return inf if header.has_any(self.marks) and header.has(".pg.") else super().fit(header)


class Diann(Program):
    """The matrix of protein groups."""

    name = program = "DIA-NN"
    quantity = "intensities"
    columns = {"entry": ("proteinnames",), "description": ("firstproteindescription",)}

    def fit(self, header: Header) -> int:
        return 2 * ({"proteingroup", "genes"} <= header.keys)


class Reprint(Program):
    name = "REPRINT"
    signs = ("_spc", "_numspecstot", "_int")
    marks = ("protid",)
    runs = {
        "counts": ("(?P<name>.+)_(SPC|(?<!^MAX_)(?<!^MIN_)NUMSPECSTOT)",),
        "intensities": ("(?P<name>.+)_INT",),
    }
    no_runs = "all|total|sum|mean|average|avg|ave|median"


class Crapome(Program):
    """The repository's whole matrix: a gene, two of its accessions, and a column for each run."""

    name = "CRAPome"
    quantity = "counts"
    has_a_row_for_each_gene = True

    def fit(self, header: Header) -> float:
        runs = sum(bool(re.fullmatch(r"cc\d+", name)) for name in header.keys)
        is_mostly_runs = 2 * runs > max(len(header.keys) - 3, 0)
        return inf if is_mostly_runs and {"gene", "uniprot"} <= header.keys else 0


_PROGRAMS = (
    *(MaxQuantTmt(), MaxQuantSilac(), MaxQuant(), FragPipeTmt(), FragPipe(), Discoverer()),
    *(Scaffold(), Spectronaut(), Reprint(), Crapome(), Diann()),
)


def program_of(header: Header) -> Program | None:
    """The first program that is beyond doubt, else the one that accounts for most columns."""
    best, most = None, 1.0
    for program in _PROGRAMS:
        if most < inf and (fit := program.fit(header)) > most:
            best, most = program, fit
    return best
