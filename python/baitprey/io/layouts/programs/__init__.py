"""The tables of upstream programs, each described by how it names its columns."""

from __future__ import annotations

from baitprey.io.layouts.programs import (
    diann,
    discoverer,
    fragpipe,
    maxquant,
    reprint,
    scaffold,
    spectronaut,
)
from baitprey.io.layouts.programs.layout import Header, Layout

_LAYOUTS = (
    maxquant.Tmt(),
    maxquant.Silac(),
    maxquant.LabelFree(),
    fragpipe.Tmt(),
    fragpipe.LabelFree(),
    discoverer.Proteins(),
    scaffold.Samples(),
    spectronaut.Pivot(),
    reprint.Reprint(),
    reprint.Crapome(),
    diann.Matrix(),
)


def recognise(header: Header) -> Layout | None:
    """The first layout that is beyond doubt, else the one that accounts for most columns."""
    if certain := next((layout for layout in _LAYOUTS if layout.is_certain(header)), None):
        return certain
    fits = {layout: layout.fit(header) for layout in _LAYOUTS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > 1 else None
