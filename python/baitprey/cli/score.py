"""``baitprey score``: read a study, score it, and write the table."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, method_options, table_option
from baitprey.cli.process import say
from baitprey.io import check_output, write
from baitprey.io.output.files import is_stream
from baitprey.model import Field, Table
from baitprey.runtime import BaitpreyError, counted
from baitprey.scores.methods import METHODS
from baitprey.scores.public import Pending, finished
from baitprey.scores.scoring import Scoring, find_methods

HIT_RATES = (0.01, 0.05)


@click.command(cls=Sectioned)
@study_input
@table_option(None, "baitprey-METHOD.tsv")
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    metavar="NAMES",
    help=f"One or more of {', '.join(METHODS)}, joined by commas. "
    "[default: partners, with the columns of saintexpress where that fits]",
)
@click.option(
    "--known",
    type=Path,
    metavar="FILE",
    multiple=True,
    help="Known interactions or complexes, to mark in IsKnown. Repeatable.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Compute pair scores on a Dask cluster.")
@method_options("bait-prey", "pairs")
def command(
    source: StudyInput,
    output: Path | None,
    methods: tuple[str, ...],
    known: tuple[Path, ...],
    scheduler: str | None,
    options: dict[str, Any],
) -> None:
    """Score the interactions of a study.

    INPUT is a table of proteins × runs, or a folder with inter.dat, prey.dat and bait.dat.
    """
    names = [method.name for method in find_methods(",".join(methods) or "partners")]
    output = output or Path(f"baitprey-{'-'.join(names)}.tsv")
    check_output(output)
    study = source.read()
    with ExitStack() as stack:
        if scheduler:
            from baitprey.runtime.workers import cluster

            if METHODS[names[0]].kind != "pairs":
                raise BaitpreyError(
                    f"--scheduler is for pair scores; {names[0]} runs on one machine."
                )
            options["executor"] = stack.enter_context(cluster(scheduler))
        choose = Scoring.of_preys if known else Scoring.of
        result = choose(study, ",".join(methods) or None, **options).start(study)
        if known:
            from baitprey.analysis.known import mark_known

            result = mark_known.table(finished(result), list(known), study=study)
        write_scores(result, output)


def write_scores(result: Table | Pending, output: Path) -> None:
    """Write a result, and say what it holds."""
    summary = _Summary()
    if isinstance(result, Table):
        write(summary.of(result), output)
    else:
        # The system's temporary folder may be small, or held in memory.
        scratch = Path(tempfile.gettempdir()) if is_stream(output) else output.parent
        with closing(result.batches(scratch)) as batches:
            write(map(summary.of, batches), output)
    place = "the screen" if str(output) == "-" else output
    say(*summary.lines(), f"Wrote {summary.rows:,} rows to {place}.")


class _Summary:
    """Counts what passes by on its way to the file."""

    def __init__(self) -> None:
        self.rows = 0
        self._notes: tuple[str, ...] = ()
        self._best: str | None = None
        self._known: int | None = None
        self._verdicts: Counter[Field] = Counter()
        self._rates: dict[Field, Counter[float]] = defaultdict(Counter)

    def of(self, table: Table) -> Table:
        if not self.rows and len(table) and "GeneA" in table.columns:
            genes = (table.labels(side)[:3].texts() for side in ("GeneA", "GeneB"))
            self._best = ", ".join(f"{a}–{b}" for a, b in zip(*genes, strict=True))
        self.rows += len(table)
        self._notes = self._notes or table.notes
        for field in table.schema.all("hit"):
            self._verdicts[field] += int(table.numbers(field.name).sum())
            if "IsKnown" in table.columns:
                self._known = int(table.numbers("IsKnown")[table.numbers(field.name)].sum())
        for field in table.schema.all("rate"):
            rates = table.numbers(field.name)
            if "IsBait" in table.columns:
                rates = rates[~table.numbers("IsBait")]
            self._rates[field].update({rate: int((rates <= rate).sum()) for rate in HIT_RATES})
        return table

    def lines(self) -> Iterator[str]:
        yield from self._notes
        if self._best:
            yield f"The best pairs are {self._best}."
        for field, hits in self._verdicts.items():
            known = f", of which {self._known} are known" * (self._known is not None)
            yield f"Found {counted(hits, 'hit')} ({field.name}){known}."
        deciding = {field.method for field in self._verdicts}
        for field, counts in self._rates.items():
            found = " and ".join(f"{counts[r]:,} at {field.name} ≤ {r:.0%}" for r in HIT_RATES)
            if not deciding:
                yield f"Found {found}."
            elif field.method not in deciding:
                yield f"{METHODS[field.method].title} has {found}."
