import baitprey as bp
import numpy as np
import pandas as pd
from baitprey.cli.commands import baitprey
from click.testing import CliRunner
from support import study_of

STUDY = bp.simulate(baits=4, proteins=100)


def test_a_pair_is_known_if_a_group_holds_both():
    rng = np.random.default_rng(0)
    groups = [set(rng.choice(STUDY.proteins.genes[:30], size)) for size in rng.integers(2, 9, 40)]
    marked = bp.mark_known(bp.saintexpress(STUDY), groups)
    pairs = zip(marked.Bait, marked.PreyGene, strict=True)
    expected = [a != b and any({a, b} <= group for group in groups) for a, b in pairs]
    assert marked.IsKnown.tolist() == expected
    assert 0 < sum(expected) < len(expected)


def test_a_bait_that_was_never_seen_is_known_by_its_name():
    study = study_of([[9, 8], [9, 7], [1, 0], [0, 1]], ["Nef", "Nef", "CTRL", "CTRL"])
    marked = bp.mark_known(bp.saintexpress(study), {"x": ["NEF", "P1"]})
    assert marked.Prey[marked.IsKnown].tolist() == ["P1"]


def test_the_score_command_marks_known_pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    STUDY.write_saint("study")
    (tmp_path / "known.tsv").write_text("complex\tgene\nc\tCX1A\nc\tCX1B\n")
    done = CliRunner().invoke(baitprey, "score study --known known.tsv -o out.tsv")
    assert "(IsHit), of which 2 are known." in done.output
    table = pd.read_csv("out.tsv", sep="\t")
    assert table[table.IsKnown][["Bait", "PreyGene"]].to_numpy().tolist() == [
        ["CX1A", "CX1B"],
        ["CX1B", "CX1A"],
    ]
