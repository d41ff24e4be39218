"""Each deterministic score and the ensemble in plain NumPy, as short as the formulas.

This is the oracle that the core is tested against, and a starting point for your own variant. It
holds dense matrices and is meant for small studies.

>>> import baitprey as bp
>>> study = bp.simulate(baits=4, proteins=40)
>>> ours, theirs = bp.reference.pe(study, p=1), bp.pe(study, p=1)
>>> bool(abs(ours.Score - theirs.Score).max() < 1e-9)
True
"""

from baitprey.reference import matrices
from baitprey.reference.changes import contrast
from baitprey.reference.field import saintexpress
from baitprey.reference.model import partners, run_depths
from baitprey.reference.pairs import coenrichment, ensemble, expectation, hart, hgscore, pe, sai

__all__ = [
    "coenrichment",
    "contrast",
    "ensemble",
    "expectation",
    "hart",
    "hgscore",
    "matrices",
    "partners",
    "pe",
    "run_depths",
    "sai",
    "saintexpress",
]
