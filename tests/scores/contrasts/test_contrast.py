from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.cli.commands import baitprey as command
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import aligned, shuffled, study_of

QUANTITIES = ["counts", "intensities"]
NUMBERS = ["Log2FoldChange", "SE", "PValue", "FDR"]
KEYS = ["Bait", "Contrast", "Prey"]


def mixture(
    seed=0,
    quantity="intensities",
    n=3,
    share=0.1,
    effect=2.0,
    gaps=0.1,
    depth=0.0,
    pairs=0.0,
    lost=0.0,
):
    """1,500 proteins in the conditions B and A, and the true sign of each."""
    rng = np.random.default_rng(seed)
    signs = rng.random(1500) < share
    is_a = np.repeat([0, 1], n)[:, None]
    scatter = 0.25 * np.sqrt(5 / rng.chisquare(6, 1500)) * rng.normal(size=(2 * n, 1500))
    logs = rng.normal(2.5, 2, 1500) + is_a * (effect * signs + depth) + scatter
    logs += rng.normal(0, 0.25, (2 * n, 1)) + np.tile(rng.normal(0, pairs, (n, 1500)), (2, 1))
    if quantity == "counts":
        values = rng.poisson(2**logs)
    else:
        is_seen = logs + rng.normal(0, 0.7, logs.shape) > np.quantile(logs, gaps) - 9 * (not gaps)
        values = 2 ** (logs + 20) * is_seen * (rng.random(logs.shape) >= lost)
    design = {"conditions": "B" * n + "A" * n, "batches": "uvwxyz"[:n] * 2 if pairs else None}
    study = study_of(values, ["mix"] * 2 * n, quantity, **design)
    return study, pd.Series(signs * np.sign(effect), study.proteins.ids)


def pull_down(quantity="intensities", edit=None, controls=True, seed=0, **design):
    """The bait P0 with the partners P1 to P20, in 3 runs of DMSO, then of drug, then controls."""
    rng = np.random.default_rng(seed)
    means = np.tile(rng.lognormal(2.5, 1, 400), (12, 1))
    means[:, :21] = 8
    means[:6, 0], means[:6, 1:21] = 2000, rng.uniform(200, 500, 20)
    if edit:
        edit(means)
    means *= rng.lognormal(0, 0.1, means.shape)
    values = rng.poisson(means) if quantity == "counts" else 1e5 * means * (means > 2)
    runs = slice(12 if controls else 6)
    design = {"conditions": (["DMSO"] * 3 + ["drug"] * 3) * 2} | design
    design = {name: column[runs] for name, column in design.items()}
    return study_of(values[runs], (["P0"] * 6 + ["CTRL"] * 6)[runs], quantity, **design)


def scale(runs, proteins, factor):
    def edit(means):
        means[np.ix_(runs, proteins)] *= factor

    return edit


DRUG, DRUG_CONTROLS = [3, 4, 5], [9, 10, 11]


def changed(table):
    return sorted(table.query("IsChanged").Prey)


@pytest.mark.parametrize(
    ("options", "least_found"),
    [
        ({}, 0.85),
        ({"share": 0.45, "effect": 1}, 0.75),
        ({"share": 0.45, "depth": -1.2, "gaps": 0.2}, 0.85),
        ({"share": 0.45, "effect": -2, "gaps": 0.2}, 0.7),
        ({"gaps": 0.4}, 0.7),
        ({"gaps": 0, "lost": 0.25}, 0.65),
        ({"gaps": 0.3, "depth": 1.5}, 0.7),
        ({"n": 2}, 0.8),
        ({"n": 4, "pairs": 1.5}, 0.85),
        ({"quantity": "counts"}, 0.55),
        ({"quantity": "counts", "share": 0.45}, 0.7),
        ({"quantity": "counts", "n": 4, "pairs": 0.7, "depth": 1}, 0.6),
    ],
    ids=str,
)
def test_spike_ins_are_found_at_the_stated_rate(options, least_found):
    true = calls = planted = 0
    for seed in range(4):
        study, signs = mixture(seed, **options)
        table = bp.contrast(study, "A", "B")
        called = table[table.IsChanged]
        true += (np.sign(called.Log2FoldChange) == signs[called.Prey].to_numpy()).sum()
        calls, planted = calls + len(called), planted + signs[table.Prey].abs().sum()
    assert true >= 0.93 * calls
    assert true >= least_found * planted


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_depth_alone_changes_nothing(quantity):
    tables = [bp.contrast(mixture(s, quantity, share=0, gaps=0.3, depth=1.5)[0]) for s in range(4)]
    assert sum(table.IsChanged.sum() for table in tables) <= 1
    assert (pd.concat(tables).PValue < 0.01).mean() < 0.014


@pytest.mark.parametrize(("own", "scatter", "depth"), [(1, 0.25, 1), (0, 0.5, 2)])
def test_a_shallow_sides_limit_is_no_change(own, scatter, depth):
    rng = np.random.default_rng(0)
    logs = rng.normal(23, 2.2, 6000) + rng.normal(0, scatter, (10, 6000))
    logs[5:] += depth
    values = 2**logs * (logs > rng.normal(22.5, own, 6000))
    table = bp.contrast(study_of(values, ["mix"] * 10, "intensities", conditions="BBBBBAAAAA"))
    assert (table.PValue < 0.01).mean() < 0.03
    assert not table.IsChanged.any()


def test_errors_that_replicates_hide_are_allowed_for():
    study, _ = mixture(share=0, gaps=0)
    of_sample = np.random.default_rng(1).lognormal(0, 0.15, (2, 1500)).repeat(3, axis=0)
    study = study_of(study.to_dense() * of_sample, ["mix"] * 6, "intensities", conditions="BBBAAA")
    assert not bp.contrast(study).IsChanged.any()


def test_slight_differences_do_not_pass_among_large_changes():
    rng = np.random.default_rng(0)
    logs = rng.normal(22, 2, 1000) + rng.normal(0, 0.08, (6, 1000))
    logs[3:, :40] += 4
    logs[3:, 40:60] += rng.choice([-0.6, 0.6], 20)
    table = bp.contrast(study_of(2**logs, ["mix"] * 6, "intensities", conditions="BBBAAA"))
    assert changed(table) == sorted(f"P{i}" for i in range(40))
    # On their own they are the changes.
    table = bp.contrast(
        study_of(2 ** logs[:, 40:], ["mix"] * 6, "intensities", conditions="BBBAAA")
    )
    assert {f"P{i}" for i in range(20)} <= set(changed(table))


def test_proteins_that_jump_between_two_levels_are_no_changes():
    values = mixture(share=0, gaps=0)[0].to_dense()
    jumps = np.random.default_rng(1).permuted(
        np.tile([[1], [1], [1], [16], [16], [16]], 80), axis=0
    )
    values[:, :80] *= jumps
    assert (jumps[:3] == jumps[0]).all(axis=0).sum() >= 2
    study = study_of(values, ["mix"] * 6, "intensities", conditions="BBBAAA")
    assert not bp.contrast(study).IsChanged.any()


def test_two_runs_a_side_do_not_pass_a_lucky_jump():
    lists = 0
    for seed in range(12):
        values = mixture(seed, n=2, share=0, gaps=0)[0].to_dense()
        rng = np.random.default_rng(seed)
        values[:, :20] *= rng.uniform(4, 16, 20) ** rng.permuted(np.tri(4)[:, [2] * 20], axis=0)
        study = study_of(values, ["mix"] * 4, "intensities", conditions="BBAA")
        lists += bp.contrast(study).IsChanged.any()
    assert lists <= 1


def test_proteins_with_a_few_spectra_hide_no_change():
    rng = np.random.default_rng(0)
    means = np.tile(np.append(rng.uniform(30, 60, 60), [0.7] * 6000), (4, 1))
    means[2:, :4] *= 2.2
    values = rng.poisson(means)
    table = bp.contrast(study_of(values, ["mix"] * 4, "counts", conditions="BBAA"))
    assert table.set_index("Prey").IsChanged[["P0", "P1", "P2", "P3"]].all()
    assert table.IsChanged.sum() <= 5


def test_background_that_scatters_as_a_block_hides_no_change():
    rng = np.random.default_rng(0)
    logs = rng.normal(9, 0.5, 600) + rng.normal(0, 0.1, (4, 600))
    logs[[0, 2], 6:] += rng.normal(0, 1.2, 594)
    logs[2:, :6] += 1.5
    table = bp.contrast(study_of(rng.poisson(2**logs), ["mix"] * 4, "counts", conditions="BBAA"))
    assert changed(table) == [f"P{i}" for i in range(6)]


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("controls", [True, False])
def test_partners_are_judged_for_each_amount_of_bait(quantity, controls):
    less_bait = scale(DRUG, range(21), 0.3)
    table = bp.contrast(pull_down(quantity, less_bait, controls), "drug", "DMSO").set_index("Prey")
    assert not table.IsChanged.any()
    assert table.Log2FoldChange["P0"] == pytest.approx(np.log2(0.3), abs=0.3)
    assert table.IsBait["P0"]

    def one_leaves(means):
        less_bait(means)
        scale(DRUG, [5], 1 / 8)(means)

    table = bp.contrast(pull_down(quantity, one_leaves, controls), "drug", "DMSO")
    assert changed(table) == ["P5"]
    assert table.set_index("Prey").Log2FoldChange["P5"] == pytest.approx(-3, abs=0.7)


def test_controls_without_a_spectrum_hide_no_gain_beside_less_bait():
    def edit(means):
        means[6:, :21], means[:6, 1:21] = 0, 12
        scale(DRUG, [0, *range(5, 21)], 0.2)(means)

    lists = [changed(bp.contrast(pull_down("counts", edit, seed=seed))) for seed in range(10)]
    assert sum(len({"P1", "P2", "P3", "P4"}.intersection(found)) for found in lists) >= 25


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_controls_take_off_as_much_as_they_hold(quantity):
    def edit(means):
        # P1 rises with its background, P2 beside a trace of itself, and P3 only in the controls.
        means[np.ix_(DRUG + DRUG_CONTROLS, [1])] += 1500
        scale(DRUG + DRUG_CONTROLS, [2], 6)(means)
        scale(DRUG_CONTROLS, [3], 1 / 6)(means)

    assert changed(bp.contrast(pull_down(quantity, edit))) == ["P2"]


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_mutant_may_lose_all_its_partners(quantity):
    table = bp.contrast(pull_down(quantity, scale(DRUG, range(1, 21), 0.1)))
    assert changed(table) == sorted(f"P{i}" for i in range(1, 21))


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_bait_with_less_signal_gains_no_partners(quantity):
    assert changed(bp.contrast(pull_down(quantity, scale(DRUG, [0], 0.25)))) == []


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_degrader_is_said_in_words(quantity):
    def edit(means):
        means[np.ix_(DRUG, range(21))] = means[np.ix_(DRUG, range(21))] / 200 + 8

    with pytest.warns(bp.BaitpreyWarning, match=r"nearly gone.*less in P0 \(drug\) than in"):
        assert changed(bp.contrast(pull_down(quantity, edit))) == []


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_prey_of_one_condition_is_tested(quantity):
    def edit(means):
        means[3:, 1] = means[[0, 1, 2, *range(6, 12)], 2] = 0

    table = bp.contrast(pull_down(quantity, edit)).set_index("Prey")
    assert sorted(table.index[table.IsChanged]) == ["P1", "P2"]
    assert table.Log2FoldChange["P1"] < -4 < 4 < table.Log2FoldChange["P2"]
    assert np.isfinite(table[NUMBERS]).all(axis=None)


def test_background_is_tested_but_is_no_changed_partner():
    def edit(means):
        means[:, 30] = 2000
        means[DRUG, 30] = 100

    row = bp.contrast(pull_down(edit=edit)).set_index("Prey").loc["P30"]
    assert row.FDR < 0.01
    assert not row.IsPartner
    assert not row.IsChanged


def test_without_a_background_every_prey_is_a_partner():
    table = bp.contrast(mixture()[0])
    assert table.IsPartner.all()
    assert any("every prey counts as a partner" in note for note in table.attrs["notes"])


def test_the_simulations_changes_are_found():
    study = bp.simulate(conditions=["DMSO", "drug", "heat"], replicates=4)
    table, planted = bp.contrast(study).query("IsChanged"), bp.planted_changes(study)
    both = table.merge(planted, on=KEYS)
    assert len(both) >= 0.85 * len(planted)
    assert len(both) >= 0.93 * len(table)
    assert (both.Log2FoldChange_x * both.Log2FoldChange_y > 0).all()


def test_a_named_contrast_is_a_part_of_all():
    study = bp.simulate(baits=3, conditions=["DMSO", "drug", "heat"])
    everything = bp.contrast(study)
    assert sorted(set(everything.Contrast)) == ["drug vs DMSO", "heat vs DMSO"]
    part = everything.query("Contrast == 'heat vs DMSO'").reset_index(drop=True)
    pd.testing.assert_frame_equal(bp.contrast(study, "heat", "DMSO"), part)


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_two_baits_are_compared_like_two_conditions(quantity):
    study = pull_down(quantity, scale(DRUG, [4], 1 / 8))
    baits = np.array(["WT"] * 3 + ["MUT"] * 3 + ["CTRL"] * 6, object)
    blank, genes = np.full(12, "", object), np.full(12, "P0", object)
    runs = replace(study.runs, baits=baits, conditions=blank, genes=genes)
    table = bp.contrast(replace(study, runs=runs), "MUT", "WT", by="bait")
    assert changed(table) == ["P4"]
    assert table.iloc[0][["Bait", "Contrast"]].tolist() == ["MUT", "MUT vs WT"]


def test_baits_are_compared_within_each_condition():
    table = bp.contrast(bp.simulate(baits=2, conditions=["a", "b"]), "CX1B", "CX1A", by="bait")
    assert list(table.columns[:3]) == ["Bait", "Condition", "Contrast"]
    assert set(table.Condition) == {"a", "b"}


@pytest.mark.parametrize("groups", ["xxxyyy" * 2, "xxxxxx" * 2])
def test_conditions_may_have_control_groups_of_their_own(groups):
    assert changed(bp.contrast(pull_down(edit=scale(DRUG, [2], 6), groups=groups))) == ["P2"]


def test_a_batch_effect_is_taken_out():
    study, signs = mixture(n=4, pairs=2, effect=1)
    ignored = study.with_runs(replace(study.runs, batches=np.full(8, "", object)))
    assert bp.contrast(study).IsChanged.sum() > 0.6 * signs.sum()
    assert bp.contrast(ignored).IsChanged.sum() < 0.1 * signs.sum()


def test_a_plex_that_lacks_a_protein_says_nothing_of_it():
    values = mixture(n=4, share=0, gaps=0)[0].to_dense()
    design = {"conditions": "BBBBAAAA", "batches": "xxxyxyyy"}
    values[np.ix_([0, 1, 2, 4], range(300))] = 0
    table = bp.contrast(study_of(values, ["mix"] * 8, "intensities", **design)).set_index("Prey")
    assert abs(table.Log2FoldChange[[f"P{i}" for i in range(300)]].mean()) < 0.06


def test_a_bridge_links_two_plexes():
    values = mixture(n=4, gaps=0)[0].to_dense()
    design = {"conditions": "BBCCAACC", "batches": "xxxxyyyy"}
    table = bp.contrast(study_of(values, ["mix"] * 8, "intensities", **design), "A", "B")
    assert np.isfinite(table.PValue).all()


@pytest.mark.parametrize(
    ("design", "arguments", "message"),
    [
        ({"conditions": "BBAA", "batches": "xxyy"}, (), r"X \(A\) against X \(B\): no batch holds"),
        ({"conditions": "BACD"}, (), "one run of each"),
        ({"conditions": "BAAA", "batches": "xxyz"}, (), "leave no replicates"),
        ({}, (), "two conditions, but this study has none. Give the design a condition column"),
        ({"conditions": "BBAA"}, ("A",), r"Name two different conditions \(B, A\)"),
        ({"conditions": "BBAA"}, ("A", "A"), "Name two different"),
        ({"conditions": "BBAA"}, ("a", "B"), "is called 'a'. Nearest: A"),
        ({"conditions": "BBAA"}, ("X", "B"), "X is a bait"),
    ],
)
def test_what_cannot_be_estimated_is_refused_by_name(design, arguments, message):
    study = study_of(mixture(n=2)[0].to_dense(), "XXXX", "intensities", **design)
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.contrast(study, *arguments)


def test_controls_that_serve_no_bait_are_not_ignored():
    with pytest.raises(bp.BaitpreyError, match="needs controls or a second bait"):
        bp.contrast(pull_down(groups="xxxxxxyyyyyy"))


def test_one_bait_does_not_stop_the_others():
    study = bp.simulate(baits=3, conditions=["a", "b"])
    study = study.drop(
        runs=[f"CX1A_b_{n}" for n in "123"] + [f"CX1B_{c}_{n}" for c in "ab" for n in "23"]
    )
    with pytest.warns(bp.BaitpreyWarning, match=r"Cannot test CX1B \(b\) against CX1B \(a\)"):
        table = bp.contrast(study)
    assert set(table.Bait) == {"CX2A"}
    assert "Not compared: CX1A (a) for lack of b." in table.attrs["notes"]


def test_an_empty_run_is_left_out():
    study = mixture(n=3)[0]
    values = np.vstack([study.to_dense(), np.zeros(1500)])
    with pytest.warns(bp.BaitpreyWarning, match="having no values: run6"):
        table = bp.contrast(study_of(values, ["mix"] * 7, "intensities", conditions="BBBAAAA"))
    pd.testing.assert_frame_equal(table, bp.contrast(study))


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("controls", [0, 6])
def test_the_order_of_the_input_does_not_matter(quantity, controls):
    baits = 3 if controls else 1
    study = bp.simulate(
        baits=baits, controls=controls, conditions=["a", "b", "c"], quantity=quantity
    )
    tables = (bp.contrast(one, "b", "a") for one in (study, shuffled(study)))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_the_sides_mirror_each_other(quantity):
    study = mixture(quantity=quantity, gaps=0.3)[0]
    ours, turned = aligned(bp.contrast(study, "A", "B"), bp.contrast(study, "B", "A"), ["Prey"])
    np.testing.assert_allclose(ours.Log2FoldChange, -turned.Log2FoldChange, atol=1e-3)
    np.testing.assert_allclose(ours.PValue, turned.PValue, atol=5e-3)


def test_the_unit_of_a_run_does_not_matter():
    study = mixture(gaps=0.3)[0]
    values = study.to_dense() * np.array([[1], [30], [0.2], [1e3], [7], [7]])
    scaled = study_of(values, ["mix"] * 6, "intensities", conditions="BBBAAA")
    ours, theirs = aligned(bp.contrast(scaled), bp.contrast(study), KEYS)
    np.testing.assert_allclose(ours[NUMBERS], theirs[NUMBERS], rtol=1e-6, atol=1e-9)


@st.composite
def designs(draw, sizes):
    """Uneven sets, batches and gaps, with a bait that may be a protein and may have controls."""
    conditions = [
        c for c in "BAC"[: draw(st.integers(2, 3))] for _ in range(draw(st.integers(1, 5)))
    ]
    baits = [draw(st.sampled_from(["P0", "mix"]))] * len(conditions)
    if draw(st.booleans()):
        conditions, baits = [*conditions, *"BBAA"], baits + ["CTRL"] * 4
    rng, quantity = (
        np.random.default_rng(draw(st.integers(0, 999))),
        draw(st.sampled_from(QUANTITIES)),
    )
    shape = len(baits), draw(sizes)
    means = rng.lognormal(1.5, 1.5, shape[1]) * rng.lognormal(0, 0.3, shape)
    means[np.array(baits) != "CTRL", :5] *= 30
    means[np.array(conditions) == "A", ::9] *= 4
    is_seen = means * rng.lognormal(0, 0.5, shape) > draw(st.sampled_from([0, 2, 6]))
    values = rng.poisson(means) if quantity == "counts" else means * is_seen
    values[0, 0] += 1
    batches = rng.choice(list("xyz"[: draw(st.integers(1, 3))]), len(baits)).tolist()
    study = study_of(values, baits, quantity, conditions=conditions, batches=batches)
    if quantity == "counts" and is_seen.any() and draw(st.booleans()):
        return replace(study, intensities=study_of(means * is_seen, baits, "intensities").cells)
    return study


def attempt(contrast, study):
    try:
        return contrast(study)
    except bp.BaitpreyError:
        return None


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@settings(max_examples=100, phases=[Phase.generate])
@given(designs(st.sampled_from([60, 300])))
def test_the_core_agrees_with_its_twin(study):
    if (ours := attempt(bp.contrast, study)) is not None:
        ours, theirs = aligned(ours, bp.reference.contrast(study), KEYS)
        np.testing.assert_allclose(ours[NUMBERS], theirs[NUMBERS], rtol=1e-4, atol=1e-6)


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@settings(max_examples=80, phases=[Phase.generate])
@given(designs(st.sampled_from([5, 60, 300])))
def test_swapping_the_sides_flips_the_signs_and_nothing_else(study):
    if (ours := attempt(lambda study: bp.contrast(study, "A", "B"), study)) is not None:
        ours, turned = aligned(ours, bp.contrast(study, "B", "A"), ["Bait", "Prey"])
        turned = turned.assign(Log2FoldChange=-turned.Log2FoldChange)
        np.testing.assert_allclose(ours[NUMBERS], turned[NUMBERS], rtol=1e-6, atol=1e-6)
        assert ours.IsChanged.tolist() == turned.IsChanged.tolist()


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@settings(max_examples=80, phases=[Phase.generate])
@given(designs(st.integers(1, 12)))
def test_any_small_study_gets_sound_numbers_or_a_message(study):
    if (table := attempt(bp.contrast, study)) is not None:
        tested = table.dropna(subset="PValue")
        assert np.isfinite(tested[NUMBERS]).all(axis=None)
        assert (tested.SE > 0).all()
        assert (
            (tested.PValue >= 0) & (tested.PValue <= tested.FDR + 1e-12) & (tested.FDR <= 1)
        ).all()
        assert len(tested) == len(table) or len(set(study.runs.batches)) > 1


def test_the_command_writes_a_table_that_loads_back(tmp_path):
    study = bp.simulate(baits=2, conditions=["0", "30"], proteins=200)
    study.to_frame().to_csv(tmp_path / "counts.tsv", sep="\t")
    study.design.to_csv(tmp_path / "design.tsv", sep="\t", index=study.design.index.name == "run")
    study = bp.read(tmp_path / "counts.tsv", design=tmp_path / "design.tsv")
    words = ["contrast", tmp_path / "counts.tsv", "--design", tmp_path / "design.tsv"]
    for sides, options in (["30", "0"], {}), ([], {}), (["CX1A", "CX1B"], {"by": "bait"}):
        flags = [*sides, *(["--by", "bait"] if options else []), "-o", tmp_path / "out.tsv"]
        done = CliRunner().invoke(command, list(map(str, words + flags)))
        assert done.exit_code == 0, done.output
        table = bp.read_results(tmp_path / "out.tsv")
        assert (table.schema.kind, table.schema.deciding.name) == ("contrasts", "IsChanged")
        assert {field.name for field in table.schema} == set(table.columns)
        pd.testing.assert_frame_equal(table.to_frame(), bp.contrast(study, *sides, **options))
