import hashlib
import html
import json
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.analysis.interactions import Interactions
from baitprey.analysis.provenance import without_folders
from baitprey.model.arrays import as_names
from baitprey.reporting import page as page_module
from pictures import ODD_SHAPES, scaled, swapped, unpacked
from support import public_data, run, shuffled, study_of

STUDY = bp.simulate(baits=3, proteins=120)


@pytest.fixture
def page_of(tmp_path):
    def make(study, **options):
        bp.report(study, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return make


def words(page):
    """What a reader sees, without the pictures."""
    page = re.sub(r"<(svg|script|style)\b.*?</\1>", " ", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def said(study, **options):
    """The findings, as their levels by their headlines and details."""
    return {str(one): one.level for one in bp.analyse(study, mocks=4, **options).findings}


def level_of(words, found):
    [level] = (level for text, level in found.items() if words in text)
    return level


def test_a_clean_study(page_of):
    page_of = partial(page_of, method="saintexpress")
    page = page_of(STUDY)
    scores = bp.saintexpress(STUDY)
    text = words(page)
    assert f" {((scores.BFDR <= 0.01) & ~scores.IsBait).sum()} hits " in text
    for finding in ("No sign that samples", "detected in every run", "Replicates agree.", "8 mock"):
        assert finding in text
    assert "Teo et al., J Proteomics 100:37, 2014" in text
    assert f"baitprey {bp.__version__}" in text
    assert json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["tables"]["scores"][
        "length"
    ] == len(scores)
    assert page == page_of(STUDY, threads=1)
    assert text == words(page_of(shuffled(STUDY)))


def test_a_page_and_its_figures_import_no_slow_library(tmp_path):
    code = (
        "import sys, baitprey as bp;"
        "sys.modules.update(matplotlib=None, scipy=None, networkx=None);"
        "bp.report(bp.simulate(baits=2, proteins=60), 'report.html', figures='figures', mocks=0)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "figures" / "network.svg").exists()


def test_a_study_of_many_baits_lists_its_complexes(page_of):
    study = bp.simulate(baits=8, replicates=2, proteins=150, quantity="intensities")
    page = page_of(study, mocks=0)
    complexes = bp.complexes(study, trials=5)
    assert complexes.Complex.nunique() >= 4
    for name, members in complexes.groupby("Complex"):
        assert f"{name} {members.Name.iloc[0]} {len(members)} {' , '.join(members.Gene)}" in words(
            page
        )
    assert ">Found together<" in page
    assert "clustered into complexes" in page
    assert "mock" not in words(page).lower()


def test_a_swap_is_the_first_finding(page_of):
    text = words(page := page_of(swapped(STUDY, "CX1A_2", "CX2A_1"), mocks=0))
    assert "proteins. Problem Runs CX1A_2 and CX2A_1 may have been swapped." in text
    assert '<details id="quality" open>' in page
    assert "No sign that samples" not in text


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_a_failed_run_and_a_copy_are_named():
    matrix = STUDY.to_dense()
    matrix[0, np.arange(120) < 100] = 0
    matrix[4] = matrix[3]
    text = " ".join(said(study_of(matrix, [*["P0"] * 3, *["P1"] * 3, *"xyz", *["CTRL"] * 8])))
    assert "1 run probably failed. See run0 (5 proteins, no bait)." in text
    assert text.count("run0") == 2, "once in the finding, and once in its remedy"
    assert "copies of each other. See run3, run4." in text
    assert "No protein of the table is called x, y, z." in text
    assert "3 of 5 baits have no replicate." in text


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_unequal_depth_is_a_problem_unless_the_method_allows_for_it():
    study = bp.simulate(baits=2, proteins=400, quantity="intensities")
    assert level_of("have like backgrounds", said(study)) == "good"
    thin = scaled(study, np.where(study.runs.is_control, 0.02, 1))
    found = said(thin, method="saintexpress")
    assert level_of("background differs between the controls and 2 baits", found) == "problem"
    assert level_of("Controls scored as a bait", found) != "good"
    assert (
        level_of("background differs", said(thin, method="saintexpress", normalize=True))
        == "caution"
    )
    mild = scaled(study, np.where(study.runs.is_control, 0.4, 1))
    assert level_of("background differs", said(mild)) == "note"


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_a_real_study_of_unequal_depth_is_not_called_good():
    table = public_data("formats/spectronaut_unc13a/APMS.csv")
    study = bp.read(table, bp.draft_design(table, control_baits="Control"))
    found = said(study, method="saintexpress")
    assert level_of("background differs", found) == level_of("hardly credible", found) == "problem"
    assert list(found.values()).count("good") < 4


def backgrounds(*kinds, proteins=300):
    """Counts in which each run has the background of its kind."""
    rng = np.random.default_rng(0)
    return rng.poisson(rng.lognormal(1.5, 1.5, (max(kinds) + 1, proteins))[list(kinds)])


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_controls_of_unlike_kinds_want_a_group():
    matrix, baits = backgrounds(0, 0, 1, 1, 0, 0, 0, 1, 1, 1), [*"AABB", *["CTRL"] * 6]
    [text] = (text for text in said(study_of(matrix, baits)) if "of unlike kinds" in text)
    assert "(run4, run5, run6)" in text
    assert "(run7, run8, run9)" in text
    assert "group column" in text
    grouped = study_of(matrix, baits, groups=[*"xxyyxxxyyy"])
    assert "of unlike kinds" not in " ".join(said(grouped))


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_a_share_of_hits_that_is_not_credible():
    matrix = backgrounds(0, 0, 0, 0, 0, 0) + 5
    matrix[:3, :180] *= 20
    found = said(study_of(matrix, [*"AAA", *["CTRL"] * 3]), method="saintexpress")
    assert (
        level_of("hardly credible. Over a third of the preys are hits for 1 bait: A", found)
        == "problem"
    )


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_a_mock_bait_with_as_many_hits_as_a_real_one():
    matrix = backgrounds(*[0] * 8)
    matrix[:2, :6] += 3000
    matrix[2:4, 10:20] += 3000
    study = study_of(matrix, [*"AA", *["CTRL"] * 6])
    baits = as_names(["A", "A", *"xxyyzz"])
    found = said(study.with_runs(replace(study.runs, baits=baits)), method="saintexpress")
    assert level_of("as many hits as a real one", found) == "caution"
    assert level_of("The hits of A could all be background.", found) == "caution"


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_a_nearly_empty_run_is_a_problem():
    factors = np.where(STUDY.runs.names == "CX1A_2", 0.02, 1)
    assert level_of("probably failed. See CX1A_2", said(scaled(STUDY, factors))) == "problem"


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@pytest.mark.parametrize(
    ("shape", "method", "says"),
    [
        ("one run each", None, "The study has only one control."),
        ("no controls", "comppass", " hits at NWD ≥ 1 "),
        ("intensities alone", "mist", "proteins, scored with MiST."),
        ("no hit", "saintexpress", "No prey has BFDR ≤ 0.01."),
        ("one protein", None, " 1 protein "),
        ("only the bait", None, " 0 hits "),
    ],
)
def test_odd_shapes(page_of, tmp_path, shape, method, says):
    assert says in words(page_of(ODD_SHAPES[shape](), method=method))
    bp.report(ODD_SHAPES[shape](), tmp_path / "results.xlsx", method=method)


def test_pictures_that_say_nothing_are_left_out(page_of):
    page = page_of(bp.simulate(baits=1, proteins=60), mocks=0)
    assert re.findall(r'<figure id="picture-(\w+)', page) == [
        *("stoichiometry", "heatmap", "quality", "distributions", "pca", "map", "prey")
    ]
    assert "dot plot" not in words(page).lower()
    assert all(f'id="{target}"' in page for target in re.findall(r'<a href="#(\w+)', page))


def test_one_report_on_a_real_table_and_its_sheet_gives_everything(tmp_path):
    table, sheet = (
        public_data(f"formats/diann_mafg/{name}")
        for name in ("report.pg_matrix.tsv", "293T_MAFG-mT_DMSO_CDDOme_Sulf.csv")
    )
    paths = [tmp_path / "report.html", tmp_path / "results.xlsx"]
    corum = public_data("gold/corum_core_human.tsv")
    bp.report(bp.read(table, sheet), paths, sets=corum, known={"x": ["MAFG", "BACH1"]}, mocks=1)
    page = paths[0].read_text("utf-8")
    for part in (
        "volcano",
        "changes-volcano",
        "pca",
        "distributions",
        "heatmap",
        "profiles",
        "sets",
    ):
        assert f'id="{part}"' in page
    assert "as reported by DIA-NN" in page
    sheets = pd.read_excel(paths[1], ["Hits", "Contrasts", "Gene sets"])
    assert set(sheets["Hits"].query("IsKnown").PreyGene) == {"BACH1"}
    assert sheets["Hits"].Description.notna().all()
    changed = sheets["Contrasts"].query("IsChanged and Contrast == 'CDDOme vs DMSO'")
    assert "NFE2L2" in set(changed.PreyGene)
    assert sheets["Gene sets"].FDR.min() < 0.05


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
def test_conditions_that_cannot_be_compared_cost_only_the_contrasts():
    study = bp.simulate(baits=1, replicates=1, proteins=100, conditions=["DMSO", "drug"])
    assert level_of("could not be compared", said(study)) == "note"


def test_empty_test_runs_are_refused(page_of):
    with pytest.raises(bp.BaitpreyError, match="test run"):
        page_of(study_of([[0, 0], [3, 5], [4, 2]], ["P0", "CTRL", "CTRL"]))


def test_classic_scores_and_a_second_study_are_reported(page_of, tmp_path):
    assert "classic = True" in words(page_of(STUDY, method="saintexpress", classic=True, mocks=1))
    bp.simulate(1, baits=3, proteins=120).write_saint(tmp_path / "other")
    text = words(page_of(STUDY, method="comppass", background=bp.read(tmp_path / "other"), mocks=1))
    assert hashlib.sha256((tmp_path / "other" / "inter.dat").read_bytes()).hexdigest() in text


def test_one_bait_without_controls_is_refused(page_of):
    with pytest.raises(bp.BaitpreyError, match="controls or a second bait"):
        page_of(bp.simulate(baits=1, controls=0))


@pytest.mark.parametrize("method", ["saint", "fold_changes"])
def test_other_methods(page_of, method):
    study = bp.simulate(baits=1, proteins=30, controls=4)
    assert f"with the {bp.METHODS[method].title} method" in words(
        page_of(study, method=method, mocks=1)
    )


def test_the_command_records_inputs_and_options_but_no_folder(tmp_path):
    folder = tmp_path / "Ann Lee" / "secret"
    folder.mkdir(parents=True)
    names = as_names(f"D:\\Ann Lee\\secret\\{name}.raw" for name in STUDY.runs.names)
    replace(STUDY, runs=replace(STUDY.runs, names=names)).write_saint(folder)
    (folder / "known.tsv").write_text("complex\tgene\nc\tCX1A\nc\tCX1C\n")
    options = [
        "-m",
        "saintexpress",
        "-L",
        4,
        "-R",
        2,
        "--seed",
        7,
        "--threads",
        1,
        "--threshold",
        0.05,
    ]
    done = run(
        "baitprey", "report", folder, "--prior", folder / "known.tsv", *options, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search(f"secret|Ann Lee|{tmp_path.name}", page)
    text = words(page)
    for name in ("inter.dat", "prey.dat", "bait.dat", "known.tsv"):
        content = (folder / name).read_bytes()
        assert (
            f"{name}, {len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}" in text
        )
    for stated in ("4 highest control", "best 2 replicates", "known.tsv.", "seed 7", "BFDR ≤ 0.05"):
        assert stated in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/ann/run 1.raw", "run 1.raw"),
        ("Skipped \\\\server\\share\\a.raw.", "Skipped a.raw."),
        ("Skipped C:\\x y\\a.raw, C:\\x y\\b.raw and 2 more.", "Skipped a.raw, b.raw and 2 more."),
        ("Read MS/MS count of A/B.", "Read MS/MS count of A/B."),
        ("</script>", "</script>"),
    ],
)
def test_folders_are_cut_from_text(text, expected):
    assert without_folders(text) == expected


def test_a_long_table_keeps_its_hits_and_its_richest_baits_whole(monkeypatch):
    found = Interactions.of(bp.saintexpress(STUDY), study=STUDY)
    richest = int(np.argmax(found.hits_per_bait))
    wanted = found.is_hit | (found.bait.codes == richest)
    monkeypatch.setattr(page_module, "MOST_ROWS", wanted.sum() + 1)
    monkeypatch.setattr(page_module, "LEAST_WHOLE", 1)
    listing = page_module.listing(found)
    arrays = unpacked(listing["arrays"])
    assert [entry["bait"] for entry in listing["plotted"]] == [richest]
    ids = STUDY.in_name_order.proteins.ids[arrays["prey"]]
    assert sorted(zip(arrays["bait"], ids, strict=True)) == sorted(
        zip(found.bait.codes[wanted], found.prey_id[wanted].texts(), strict=True)
    )


@pytest.mark.parametrize("method", ["saintexpress", "partners"])
def test_a_row_has_one_fold_change(method):
    found = Interactions.of(bp.score(STUDY, f"{method},fold_changes"), study=STUDY)
    listing = page_module.listing(found)
    arrays = unpacked(listing["arrays"])
    [column] = (column for column in listing["columns"] if "Fold" in column["title"])
    fold = arrays[column["array"]]
    fold = np.exp2(fold) if column["title"] == "Log2FoldChange" else fold
    np.testing.assert_allclose(np.exp2(arrays["x"]), fold, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("scores.tsv", {}, "must end in .html"),
        ("missing/report.html", {}, "no folder"),
        ("report.html", {"method": "hart"}, "needs a bait–prey method"),
        ("report.html", {"score": "Nothing"}, "no numbers called"),
        ("report.html", {"mocks": -1}, "at least 0"),
    ],
)
def test_refusals_leave_no_file(tmp_path, name, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.report(STUDY, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("missing", "arguments", "extra"),
    [
        ("jinja2", "report . -o out.html", "report"),
        ("matplotlib", "plot dots . -o out.pdf", "report"),
        ("networkx", "export . -o out.graphml", "network"),
    ],
)
def test_a_missing_extra_gives_the_install_command(tmp_path, missing, arguments, extra):
    STUDY.write_saint(tmp_path)
    code = f"import sys; sys.modules[{missing!r}] = None; from baitprey.cli import main; main()"
    command = [sys.executable, "-c", code, *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert f'pip install ".[{extra}]"' in done.stderr
    assert "Traceback" not in done.stderr
