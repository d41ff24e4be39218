"""A study as pandas, AnnData and notebooks show it."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from baitprey.runtime.errors import import_extra
from baitprey.runtime.memory import require_memory
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    import pandas as pd

    from baitprey.model.study import Study

MOST_ROWS_SHOWN = 20


def design_frame(study: Study) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(study.runs.as_sheet())


def values_frame(study: Study) -> pd.DataFrame:
    import pandas as pd

    runs, proteins = study.shape
    what = f"A frame of {runs:,} runs × {proteins:,} proteins"
    require_memory(8 * runs * proteins, what, "Use to_sparse or to_anndata, or select a part.")
    index = pd.Index(study.runs.names.copy(), name="run")
    columns = pd.Index(study.proteins.ids.copy(), name="protein")
    return pd.DataFrame(study.to_dense(), index, columns, copy=False)


def anndata_of(study: Study) -> Any:
    import pandas as pd

    anndata, proteins = import_extra("anndata", "anndata"), study.proteins
    about: dict[str, Any] = {"protein": proteins.ids, "gene": proteins.genes}
    if not np.isnan(proteins.lengths).all():
        about["length"] = proteins.lengths
    if any(proteins.descriptions):
        about["description"] = proteins.descriptions
    return anndata.AnnData(
        import_extra("scipy.sparse", "anndata").csr_matrix(study.to_sparse()),
        obs=design_frame(study).set_index("run"),
        var=pd.DataFrame(about).set_index("protein"),
        uns={"quantity": study.quantity, "program": study.program},
    )


def html_of(study: Study) -> str:
    """A row for each set of replicates and each kind of control, and the notes."""
    runs, replicates = study.runs, study.replicates
    rows = [("Bait", *entry) for entry in zip(replicates.names, replicates.members, strict=True)]
    kinds = dict.fromkeys(runs.baits[runs.is_control])
    controls = (np.flatnonzero(runs.is_control & (runs.baits == kind)) for kind in kinds)
    rows = rows[:MOST_ROWS_SHOWN] + [
        ("Control", kind, members)
        for kind, members, _ in zip(kinds, controls, range(MOST_ROWS_SHOWN), strict=False)
    ]

    def line(tag: str, *cells: object) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    lines = [line("th", "", "Name", "Runs", "Proteins in a run")]
    for role, name, members in rows:
        depth = f"{np.median(study.proteins_seen[members]):,.0f}"
        lines.append(line("td", role, name, some_of(runs.names[members], 4), depth))
    if (more := len(replicates) + len(kinds) - len(rows)) > 0:
        lines.append(line("td", "", f"and {more:,} more in study.design", "", ""))
    notes = "".join(f"<li>{escape(note)}</li>" for note in study.notes)
    return f"<p><b>{escape(repr(study))}</b></p><table>{''.join(lines)}</table><ul>{notes}</ul>"
