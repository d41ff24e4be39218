"""A bait's preys as points: in the volcano, against another bait's, and by stoichiometry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from baitprey.analysis.evidence import can_tell_stoichiometry, stoichiometry_of_hits
from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.analysis.volcano import DOWN, LOOKS, cutoffs, naming_order
from baitprey.model import Study
from baitprey.model.arrays import listed
from baitprey.pictures import cloud
from baitprey.pictures.canvas import BLUE, FAINT, GREY, MUTED, ORANGE, PALETTE, Axis, Look, Picture
from baitprey.pictures.cloud import LABELS, Labelling, Layer, Size
from baitprey.pictures.lettering import amount_title, short
from baitprey.runtime import BaitpreyError, import_extra
from baitprey.scores.contrasts.contrast import contrast as compare_conditions
from baitprey.scores.results import Scores

CORE, CROWD = 0.1, 300
DASHED = Look(MUTED, 0.6, "--")


def volcano(
    scores: Scores | Interactions,
    name: str | None = None,
    *,
    condition: str | None = None,
    contrast: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    marked: Iterable[str] | None = None,
    title: str | None = None,
    size: Size = "middle",
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    colours: Iterable[str] | None = None,
) -> Picture:
    """The preys of one bait or contrast, by fold change and p-value.

    Args:
        scores: A bait–prey table or a table of `baitprey.contrast`; its path; or a study, which is
            scored first.
        name: The bait, if there are several.
        condition: Its condition, if it has several.
        contrast: The contrast to show, such as 'drug vs DMSO'.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as 0.05 for FDR.
        min_fold: The least fold change of a hit, such as 4.
        labels: How many hits to name, room permitting; or the only genes to name, hits or not.
        marked: Genes or ids to name as well, if this bait has them.
        title: The heading, in place of the bait's name. It may be empty.
        size: A journal's column: single (85 mm), middle (114 mm) or double (174 mm). Or a width and
            a height in millimetres, such as 120x90.
        xlim: The ends of the axis of fold changes. Points beyond are triangles on the edge.
        ylim: The ends of the upright axis.
        colours: Those of the hits, of a contrast's losses, of other preys and of the bait, as far
            as they are given: names such as teal, or codes such as #0072b2.

    Returns:
        The figure, whose dashed line is the cutoff.

    >>> import baitprey as bp
    >>> figure = bp.plots.volcano(bp.simulate(baits=2), "CX1A", size="single", colours=["teal"])
    >>> round(figure.get_figwidth() * 25.4)
    85
    """
    if isinstance(scores, Study) and contrast is not None:
        scores = compare_conditions.table(scores, *contrast.split(" vs ", 1))
    found = Interactions.of(scores, score, threshold, or_contrasts=True, min_fold=min_fold)
    code = found.find_bait(name, Condition=condition, Contrast=contrast)
    rows = np.flatnonzero(found.bait.codes == code)
    measure, heights = found.height
    rows = naming_order(found, rows[np.isfinite(found.log2_fold[rows] + heights[rows])])
    points, tiers = np.column_stack([found.log2_fold[rows], heights[rows]]), found.tiers[rows]

    layers = _layers(found, tiers, points[:, 0] < 0, listed(colours))
    meaning, ends = cutoffs(found, rows)[code]
    keys = [layer[:2] for layer in layers] + [(DASHED, meaning)] * bool(meaning)
    corners = np.vstack([points, [(-1, 0), (1, 1), (0, found.cutoff_height or 0)]])
    corners = np.vstack([corners, corners * [-1 if found.is_contrast else -0.4, 1]])
    low, high = corners.min(axis=0), corners.max(axis=0)
    # Names need room around the outermost points.
    low, high = low - (high - low) * [0.08, 0.02], high + (high - low) * 0.08
    x = _axis("xlim", (low[0], high[0]) if xlim is None else xlim, found.fold_title)
    y = _axis("ylim", (low[1], high[1]) if ylim is None else ylim, measure)
    # A contrast of baits names its bait itself.
    usual = re.sub(r"^(.+) \((\1 vs .+?)\)", r"\2", found.bait.names[code])
    [panel] = (picture := cloud.frame(usual if title is None else title, size, keys, x, y)).panels
    panel.rule(Look(FAINT, 0.8), [0] * bool(x.low < 0 < x.high))
    lines = np.reshape(ends, (-1, 2, 2)).clip((x.low, -np.inf), (x.high, np.inf))
    lines = lines[(y.low <= lines[:, 0, 1]) & (lines[:, 0, 1] <= y.high)]
    panel.draw(lines, DASHED)
    points = cloud.draw_layers(picture, points, layers)
    avoided = np.vstack([points, *np.linspace(lines[:, 0], lines[:, 1], 40)])
    cloud.name_preys(picture, found, avoided, found.prey.codes[rows], tiers >= HIT, labels, marked)
    return picture


def _layers(found: Interactions, tiers: Any, is_left: Any, colours: list[str]) -> list[Layer]:
    usual = [LOOKS[HIT][0], DOWN, LOOKS[OTHER][0], LOOKS[OWN][0]]
    are_colours = (import_extra("matplotlib.colors", "report").is_color_like(c) for c in colours)
    if len(colours) > len(usual) or not all(are_colours):
        raise BaitpreyError(f"Give up to 4 colours, such as teal or #0072b2, not {colours}.")
    up, down, other, own = colours + usual[len(colours) :]
    names, is_hit = found.tier_names, tiers == HIT
    wings = [(names[HIT], is_hit, up)]
    if found.is_contrast:
        wings = [(f"Gained, {found.rule}", is_hit & ~is_left, up), ("Lost", is_hit & is_left, down)]
    size = LOOKS[HIT][1] if is_hit.sum() < CROWD else LOOKS[OTHER][1] + 0.1
    layers = [(Look(hue, size, "o"), f"{name} ({has.sum():,})", has) for name, has, hue in wings]
    rest = {NEAR: LOOKS[NEAR][0], OTHER: other, OWN: own}
    looks = {tier: Look(hue, *LOOKS[tier][1:]) for tier, hue in rest.items() if tier in tiers}
    return layers + [(look, names[tier], tiers == tier) for tier, look in looks.items()]


def _axis(name: str, ends: Any, title: str) -> Axis:
    with suppress(TypeError, ValueError):
        low, high = np.array(ends, float)
        if -np.inf < low < high < np.inf:
            return Axis.linear(low, high, title, 8)
    raise BaitpreyError(f"{name} must be two numbers, the lower one first, not {ends!r}.")


def compare(
    scores: Scores | Interactions,
    first: str,
    second: str,
    *,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    title: str | None = None,
    size: Size = (130, 138),
) -> Picture:
    """Each prey's amount with one bait against its amount with another.

    Args:
        first: The bait along the lying axis.
        second: The bait along the upright one.
        scores, score, threshold, min_fold, labels, title, size: As for `volcano`.

    Returns:
        The figure, in which the hits that differ most are named.

    >>> import baitprey as bp
    >>> bp.plots.compare(bp.simulate(baits=2), "CX1A", "CX1B").axes[0].get_ylabel()
    'Mean spectral count, CX1B'
    """
    found = Interactions.of(scores, score, threshold, min_fold=min_fold)
    preys, baits = np.arange(len(found.prey.names)), [*map(found.find_bait, (first, second))]
    if baits[0] == baits[1]:
        raise BaitpreyError(f"Name two different baits to compare, not {first!r} twice.")
    amounts, tiers = found.grid(found.amount, preys, baits), found.grid(found.tiers, preys, baits)
    seen = np.flatnonzero(amounts.any(axis=1))
    amounts, own = amounts[seen], (tiers[seen] == OWN).any(axis=1)
    a, b = (tiers[seen] == HIT).T & ~own
    layers = [
        (Look(PALETTE[3], 4.4, "o"), f"{found.tier_names[HIT]} with both", a & b),
        (Look(BLUE, 4.4, "o"), f"{short(first, 20)} only", a & ~b),
        (Look(ORANGE, 4.4, "o"), f"{short(second, 20)} only", b & ~a),
        (Look(*LOOKS[OTHER]), "Neither", ~(a | b | own)),
        *[(Look(*LOOKS[OWN]), "Bait", own)] * bool(own.any()),
    ]
    title = f"{short(first)} against {short(second)}" if title is None else title
    x, y = (Axis.log(amounts, f"{amount_title(found)}, {short(name)}") for name in (first, second))
    picture = cloud.frame(title, size, [layer[:2] for layer in layers], x, y)
    picture.panels[0].draw([[(x.low, y.low), (x.high, y.high)]], Look(GREY))
    points = cloud.draw_layers(picture, x.shown(amounts), layers)
    contrast = np.abs(np.log(points[:, 0] / points[:, 1])) + 0.25 * np.log(points.max(axis=1))
    order = np.lexsort((-contrast, ~own))
    cloud.name_preys(picture, found, points[order], seen[order], (a | b | own)[order], labels)
    return picture


def stoichiometry(
    study: Study | Interactions,
    name: str | None = None,
    *,
    condition: str | None = None,
    abundances: Mapping[str, float] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    marked: Iterable[str] | None = None,
    title: str | None = None,
    size: Size = "middle",
) -> Picture:
    """The copies of each hit for one copy of the bait, which tell a subunit from a passing partner.

    Args:
        study: The runs, which are scored first. They need iBAQ, or the proteins' lengths.
        abundances: Each gene's or id's copies in the cell. They take the upright axis from the fold
            change, which gives the plot of Hein et al. (Cell 163:712, 2015).
        name, condition, score, threshold, min_fold, labels, marked, title, size: As for `volcano`.

    Returns:
        The figure, shaded from one copy for ten of the bait.

    >>> import baitprey as bp
    >>> figure = bp.plots.stoichiometry(bp.simulate(baits=2), "CX1A")
    """
    found = Interactions.of(study, score, threshold, min_fold=min_fold)
    if found.study is None or not can_tell_stoichiometry(found.study):
        raise BaitpreyError(
            "Stoichiometry needs the study itself, with iBAQ or the proteins' lengths, and the "
            "bait among its proteins."
        )
    code = found.find_bait(name, Condition=condition)
    rows = np.flatnonzero((found.bait.codes == code) & found.is_hit)
    heights, measure = found.fold_change, found.fold_title.replace("log2 f", "F")
    if abundances is not None:
        copies = {prey: n for gene, n in abundances.items() for prey in found.named(str(gene))}
        if not (of_bait := dict(abundances).get(gene := found.bait_proteins.genes[code])):
            raise BaitpreyError(f"abundances must hold the bait's gene, {gene}.")
        heights = np.array([copies.get(prey, np.nan) for prey in range(len(found.prey.names))])
        heights = heights[found.prey.codes] / of_bait
        measure = "Copies in the cell, for one of the bait"
    points = np.column_stack([stoichiometry_of_hits(found)[rows], heights[rows]])
    # Names go in turns to the top of either axis.
    order = np.argsort((-points).argsort(axis=0).argsort(axis=0).min(axis=1), kind="stable")
    order = order[(points[order] > 0).all(axis=1)]
    if not len(order):
        bait = short(found.bait.names[code])
        return Picture.saying(f"{bait} has no hit to show, or no amount of its own protein.")
    points, preys, is_shown = points[order], found.prey.codes[rows[order]], order >= 0
    part = f" of {len(rows):,}" * (len(order) < len(rows))
    layer = Look(*LOOKS[HIT]), f"{found.rule} ({len(order):,}{part})", is_shown
    keys = [layer[:2], (Look(FAINT, 7, "s"), "One for ten of the bait, or more")]
    across = np.append(points[:, 0], [CORE / 3, 2])
    x = Axis.log(across, "Copies in the pull-down, for one of the bait")
    y = Axis.log(np.outer(points[:, 1], [0.8, 1.25]), measure)
    picture = cloud.frame(found.bait.names[code] if title is None else title, size, keys, x, y)
    [panel] = picture.panels
    panel.rule(Look(FAINT, panel.width * (1 - x.shares(CORE))), [np.sqrt(CORE * x.high)])
    panel.rule(Look(GREY), [1])
    cloud.draw_layers(picture, points, [layer])
    cloud.name_preys(picture, found, points, preys, is_shown, labels, marked)
    return picture
