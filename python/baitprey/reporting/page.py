"""Fills the page's template with the findings, the pictures and the tables."""

import base64
import hashlib
from collections import defaultdict
from contextlib import nullcontext
from functools import cache
from importlib.resources import files

import jinja2
import numpy as np

from baitprey.analysis.bait_preys import one_gene
from baitprey.analysis.contents import Contents
from baitprey.analysis.findings import findings
from baitprey.analysis.network import COMPLEX_TRIALS
from baitprey.model import Table
from baitprey.pictures.svg import to_svg
from baitprey.reporting.data import listed, page_data
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.reporting.pictures import network_of, pictures_of
from baitprey.runtime import counted

BEST = 5
SCRIPTS = ("shared.js", "table.js", "volcano.js", "prey.js", "page.js")


def render(contents: Contents, title: str, marked: list[str], has_pictures: bool) -> str:
    with contents.scored.finding_complexes() if has_pictures else nullcontext():
        template, checks, data = _template(), findings(contents), page_data(contents)
        pictures = dict(pictures_of(contents) if has_pictures else ())
    pairs, complexes = contents.scored.pairs_and_complexes if has_pictures else (None, None)
    pictures |= network_of(contents) if has_pictures else {}
    data["tables"] |= {"complexes": listed(complexes, {})} if complexes else {}
    spots = {n: [s for one in (p, *p.panels) for s in one.spots] for n, p in pictures.items()}
    script = "\n".join(map(_asset, SCRIPTS))
    return template.render(
        title=title,
        contents=contents,
        best=_best(contents),
        has_pictures=has_pictures,
        has_pairs=pairs is not None,
        findings=checks,
        drawings={name: to_svg(picture) for name, picture in pictures.items()},
        complexes=complexes and list(_members(complexes).items()),
        trials=COMPLEX_TRIALS,
        data=data | {"spots": spots, "marked": marked},
        paragraph=methods_paragraph(contents, complexes, has_dots="dots" in pictures),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["counted"] = counted
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return files("baitprey.reporting").joinpath("assets", name).read_text("utf-8")


def _best(contents: Contents) -> list[str]:
    """The names of the best hits, for those who read the page without its script."""
    found = contents.found
    rows = found.best_first(np.flatnonzero(found.is_hit), 10 * BEST)
    names = found.prey[rows].texts()
    if len(set(contents.study.replicates.baits)) > 1:
        names = found.table.labels("Bait")[rows].texts() + "–" + names
    return list(dict.fromkeys(names))[:BEST]


def _members(complexes: Table) -> dict[str, list[tuple[str, float]]]:
    """Each complex with its members' genes and confidence, in the table's order."""
    members = defaultdict(list)
    texts = (complexes.labels(name).texts() for name in ("Complex", "Name", "Gene"))
    for number, name, gene, confidence in zip(*texts, complexes.numbers("Confidence"), strict=True):
        members[f"{number} {name}"].append((one_gene(gene), confidence))
    return members
