import gc
import warnings
import weakref
from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.analysis import contents
from baitprey.cli.commands import baitprey
from baitprey.model.arrays import as_names
from baitprey.runtime import Job
from baitprey.scores.scoring import Scoring
from click.testing import CliRunner
from pictures import scaled, swapped
from support import study_of

pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")

STUDY = bp.simulate(baits=3, proteins=120)
TREATED = bp.simulate(baits=2, replicates=6, proteins=150, conditions=["DMSO", "drug"])


def pairs(table):
    return set(table.filter(["Bait", "Condition", "Contrast", "Prey"]).itertuples(index=False))


def finding(analysis, kind):
    return next((one for one in analysis.findings if one.kind == kind and one.is_doubt), None)


def test_hits_and_changes_are_those_of_the_methods():
    analysis = bp.analyse(TREATED)
    assert pairs(analysis.hits) == pairs(bp.partners(TREATED).query("IsHit")) != set()
    assert pairs(analysis.changes) == pairs(bp.contrast(TREATED).query("IsChanged")) != set()
    assert bp.analyse(STUDY).changes is None


def test_other_cutoffs_score_nothing_again(monkeypatch):
    analysis = bp.analyse(TREATED, mocks=2)
    assert analysis.findings
    fold = float(np.exp2(analysis.hits.Log2FoldChange.median())) * 1.001
    monkeypatch.delattr(Scoring, "start")
    monkeypatch.delattr(contents, "contrast")
    strict = analysis.at(threshold=0.01, min_fold=fold)
    wanted = analysis.scores.query("FDR <= 0.01 and 2 ** Log2FoldChange >= @fold and not IsBait")
    assert pairs(strict.hits) == pairs(wanted) == pairs(strict.scores.query("IsHit"))
    assert 0 < len(wanted) < len(analysis.hits)
    assert f"{len(wanted)} hits at FDR ≤ 0.01 and fold change ≥" in strict.page(pictures=False)
    assert pairs(strict.at(threshold=None, min_fold=None).hits) == pairs(analysis.hits)


@pytest.mark.parametrize(
    "options", [{"threshold": 0.3, "min_fold": 1.5}, {"min_fold": 6}, {"method": "saintexpress"}]
)
def test_a_change_is_a_hit_of_either_side_at_any_cutoff(options):
    analysis = bp.analyse(TREATED, mocks=0, **options)
    partners = analysis.contrasts.query("IsPartner")
    assert pairs(partners[["Bait", "Prey"]]) == pairs(analysis.hits[["Bait", "Prey"]])
    is_far = 2 ** partners.Log2FoldChange.abs() >= analysis.min_fold
    wanted = partners[is_far & (options.get("threshold", 0.05) >= partners.FDR)]
    assert pairs(analysis.changes) == pairs(wanted) != set()


def test_conditions_in_the_names_of_baits_serve_hits_and_changes_alike():
    runs = TREATED.runs
    blank = as_names([""] * len(runs))
    spelt = replace(runs, baits=runs.baits + " " + runs.conditions, conditions=blank)
    analysis = bp.analyse(TREATED.with_runs(spelt), mocks=0)
    assert pairs(analysis.hits) == pairs(bp.analyse(TREATED).hits)
    partners = analysis.contrasts.query("IsPartner")
    assert pairs(partners[["Bait", "Prey"]]) == pairs(analysis.hits[["Bait", "Prey"]])


def variants(controls):
    """P0_WT, P0_M1 and P0_M2. M1 loses the partner P1, and gains P30."""
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(3, 0.5, 80), (9 + controls, 1))
    means[:9, :9] = 400
    means[3:6, [1, 30]] = 20, 900
    baits = np.repeat(["P0_WT", "P0_M1", "P0_M2", "CTRL"], [3, 3, 3, controls]).tolist()
    return study_of(rng.poisson(means), baits)


@pytest.mark.parametrize("controls", [0, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"contrast": ("M1", "WT")},
        {"contrast": ("P0_M1", "P0_WT"), "by": "bait"},
        {"by": "bait"},
    ],
    ids=str,
)
def test_variants_of_a_bait_are_compared_by_either_name(controls, options, tmp_path):
    analysis = bp.analyse(variants(controls), mocks=0, **options)
    assert sorted(analysis.changes.Prey) == ["P1", "P30"]
    assert set(analysis.changes.SeenInA) == {"3/3"}
    assert "P30" in set(analysis.hits.Prey)
    for name in "report.html", "supplement.xlsx":
        analysis.write(tmp_path / name)
        assert (tmp_path / name).stat().st_size


def test_conditions_without_controls_are_referred_to_contrast():
    study = TREATED.select(baits="CX1A")
    with pytest.raises(bp.BaitpreyError, match="To compare its conditions without them, use contr"):
        bp.analyse(study.drop(runs=study.runs.names[study.runs.is_control]))


def test_two_baits_can_be_compared():
    analysis = bp.analyse(STUDY, mocks=0).at(contrast=("CX1A", "CX2A"), by="bait")
    assert set(analysis.changes.Contrast) == {"CX1A vs CX2A"}
    seen = (STUDY.to_frame() > 0).groupby(STUDY.runs.baits).sum()
    for column, bait in (("SeenInA", "CX1A"), ("SeenInB", "CX2A")):
        wanted = [f"{n}/3" for n in seen.loc[bait, analysis.changes.Prey]]
        assert analysis.changes[column].tolist() == wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": "ab"}, "two names"),
        ({"contrast": ("drug", "DMS")}, "Nearest: DMSO"),
        ({"min_fold": 0.5}, "at least 1"),
        ({"threshold": 5}, "between 0 and 1"),
        ({"quantity": "counts"}, "a Study already"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.analyse(TREATED, **options)


def test_leaving_out_a_failed_run_settles_its_finding():
    study = scaled(STUDY, np.where(STUDY.runs.names == "CX1A_2", 0.02, 1))
    study = study.with_runs(replace(study.runs, names="D:\\raw\\" + study.runs.names))
    failed = finding(bp.analyse(study, mocks=0), "failed runs")
    assert (failed.level, failed.remedy.text) == ("problem", "Leave out CX1A_2")
    assert failed.remedy.drop == failed.fields["runs"] == ("D:\\raw\\CX1A_2",)
    assert not finding(bp.analyse(study.drop(runs=failed.remedy.drop), mocks=0), "failed runs")


@pytest.mark.parametrize("other", ["CX2A_1", "CTRL_1"])
def test_the_remedy_of_a_swap_gives_back_the_hits(other):
    study = swapped(STUDY, "CX1A_2", other)
    analysis = bp.analyse(study, mocks=0)
    assert all(one.remedy for one in analysis.findings if one.level != "good")
    design = study.design.set_index("run")
    design.update(pd.DataFrame(finding(analysis, "labels").remedy.edits).T)
    mended = bp.analyse(
        bp.Study.from_matrix(study.to_frame(), design.reset_index(), genes=study.proteins.genes)
    )
    assert not finding(mended, "labels")
    assert pairs(mended.hits) == pairs(bp.analyse(STUDY).hits)


def test_saintexpress_warns_only_when_it_is_asked_for():
    thin = scaled(STUDY, np.where(STUDY.runs.is_control, 1, 4))
    with pytest.warns(bp.BaitpreyWarning, match="SAINTexpress"):
        bp.score(thin, "partners,saintexpress")
    with warnings.catch_warnings(record=True, action="always") as said:
        scores = bp.score(thin)
    assert "BFDR" in scores
    assert "SAINTexpress" not in " ".join([*(str(w.message) for w in said), *scores.attrs["notes"]])


def test_what_a_page_worked_out_goes_with_its_analysis():
    analysis = bp.analyse(bp.simulate(baits=2, proteins=60), mocks=0)
    analysis.page()
    held = [weakref.ref(part) for part in (analysis.study, analysis.quality, analysis.found)]
    del analysis
    gc.collect()
    assert [part() for part in held] == [None] * 3


def test_an_error_in_writing_stops_the_search_for_complexes(monkeypatch):
    def endless(*_):
        job = Job("Complexes")
        while True:
            job.show(0)

    monkeypatch.setattr(contents, "prey_evidence", endless)
    with pytest.raises(KeyboardInterrupt), bp.analyse(STUDY).scored.finding_complexes():
        raise KeyboardInterrupt


def test_a_notebook_shows_names_as_text():
    study = replace(STUDY, proteins=replace(STUDY.proteins, genes="<i>" + STUDY.proteins.genes))
    view = bp.analyse(study, mocks=0)._repr_html_()
    assert "&lt;i&gt;CX1" in view
    assert "<i>" not in view


def test_the_command_repeats_files_and_writes_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TREATED.write_saint("study")
    bp.write(TREATED.design, "design.tsv")
    for name, members in (("one", "CX1C CX1E"), ("two", "CX1B CX1D")):
        (tmp_path / f"{name}.gmt").write_text("\t".join([name, "na", "CX1A", *members.split()]))
    quiet = bp.partners(TREATED).query("Bait == 'CX1A' and not IsHit and not IsBait").PreyGene
    words = (
        "report study --design design.tsv --contrast DMSO drug --min-fold 2 --mocks 0 --known "
        f"one.gmt --known two.gmt --sets one.gmt --sets two.gmt --label {quiet.iloc[-1]} "
        "-o out.xlsx --figures figures"
    )
    done = CliRunner().invoke(baitprey, words)
    assert "hits at FDR ≤ 0.05 and fold change ≥ 2" in done.output
    sheets = pd.read_excel("out.xlsx", None)
    assert set(sheets["Hits"].KnownFrom.dropna()) == {"one.gmt: one", "two.gmt: two"}
    assert set(sheets["Gene sets"].Set) == {"one", "two"}
    assert set(sheets["Changes"].Contrast) == {"DMSO vs drug"}
    files = {path.name: path.read_text("utf-8") for path in (tmp_path / "figures").iterdir()}
    assert {"changes-CX1A-DMSO-vs-drug.svg", "volcano-CX1B-drug.svg", "heatmap.svg"} < set(files)
    assert f">{quiet.iloc[-1]}<" in files["volcano-CX1A-drug.svg"]
