"""MaxQuant's proteinGroups.txt. A header without an experiment is a sum over all of them."""

from __future__ import annotations

from baitprey.io.layouts.programs.layout import Header, Layout


class LabelFree(Layout):
    name = program = "MaxQuant"
    signs = ("count", "intensity", "ibaq")
    marks = ("majorityproteinids",)
    runs = {
        "counts": ("MS.?MS count (?P<name>.+)",),
        "intensities": ("Intensity (?P<name>.+)",),
        "lfq": ("LFQ intensity (?P<name>.+)",),
        "ibaq": ("iBAQ (?!peptides$)(?P<name>.+)",),
    }


class Silac(Layout):
    """Each channel is a run. An experiment's own columns, counts included, are sums of these."""

    name, program = "MaxQuant SILAC", "MaxQuant"
    signs = ("intensity", "ibaq")
    runs = {
        "intensities": ("Intensity (?P<name>[LMH] .+)",),
        "lfq": ("LFQ intensity (?P<name>[LMH] .+)",),
        "ibaq": ("iBAQ (?P<name>[LMH] .+)",),
    }

    def is_certain(self, header: Header) -> bool:
        """Label-free experiments can be named L_1 and H_1 too, but then they have no sums."""
        for quantity in self.runs:
            for runs in self.choices(header, quantity):
                family = header.names[runs[0].at].removesuffix(runs[0].name)
                sums = {family + part for run in runs for part in (run.name[0], run.name[2:])}
                channels = {run.name[0].upper() for run in runs}
                if len(channels) > 1 and not sums.isdisjoint(header.names):
                    return True
        return False

    def fit(self, header: Header) -> int:
        return 0


class Tmt(Layout):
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

    def is_certain(self, header: Header) -> bool:
        return bool(self.choices(header, "intensities"))
