"""The list of methods: a user's own, their flags, and the advice on which ones fit."""

import importlib
import re
from pathlib import Path
from typing import Literal, Optional

import baitprey as bp
import click
import numpy as np
import pandas as pd
import pytest
from baitprey.cli import score as score_command
from baitprey.cli.commands import baitprey
from baitprey.cli.options import method_options
from baitprey.scores.options import options_of
from baitprey.scores.results import Scores
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import studies

STUDY = bp.simulate(baits=4, proteins=60)
QUICK = {
    "saint": {"burn_in": 2, "iterations": 2},
    **{name: {"trials": 2} for name in ("pe", "hart", "sai")},
}
pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")


@pytest.fixture
def rank():
    @bp.method("Rank", bp.Field("Rank", "1 for a bait's richest prey.", "score", "low", cutoff=3))
    def rank(
        study,
        *,
        ties: Literal["min", "max"] = "min",
        skip: Optional[int] = None,  # noqa: UP045
        scale=1.0,
        genes: list[str] | None = None,
        notes: Path | None = None,
    ):
        """Rank the preys.

        Args:
            ties: How equal counts are ranked.
        """
        table = bp.comppass(study)[["Bait", "Prey", "PreyGene", "AvePSM"]]
        ranks = table.pop("AvePSM").groupby(table.Bait).rank(method=ties, ascending=False)
        return table.assign(Rank=ranks * scale + (skip or 0))

    return rank


def test_a_users_method_joins_the_list(rank, tmp_path):
    assert list(bp.METHODS)[-1] == "rank"
    table = bp.score(STUDY, "rank,mist", ties="max")
    assert table.Rank.tolist() == rank(STUDY, ties="max").Rank.tolist()
    bp.write(rank(STUDY), tmp_path / "rank.tsv")
    gold = bp.planted_complexes(STUDY)
    assert bp.evaluate(tmp_path / "rank.tsv", gold, top=3).Precision[0] > 0.7
    ranks = [rank for _, _, rank in bp.to_networkx(tmp_path / "rank.tsv").edges(data="Rank")]
    assert max(ranks) == 3


def test_any_hint_gives_a_flag(rank):
    @click.command()
    @method_options("bait-prey")
    def command(options):
        click.echo(sorted(options.items()))

    def given_(*words):
        return CliRunner().invoke(command, words).output

    words = ["--ties", "max", "--skip", "2", "--scale", "3", "--genes", "A", "--genes", "B"]
    assert (
        given_(*words) == "[('genes', ('A', 'B')), ('scale', 3.0), ('skip', 2), ('ties', 'max')]\n"
    )
    assert "'min', 'max'" in given_("--ties", "dense")
    assert "--notes FILE" in given_("--help")


def test_a_hint_that_only_type_checkers_can_read_is_any_value():
    def mine(study, *, other: "Scores | None" = None): ...

    assert options_of(mine)["other"].types == (object,)


def test_a_users_method_runs_from_the_command_line(rank, tmp_path):
    STUDY.write_saint(tmp_path)
    try:
        command = importlib.reload(score_command).command
        words = [str(tmp_path), "-m", "rank", "--skip", "10", "-o", str(tmp_path / "out.tsv")]
        assert CliRunner().invoke(command, words).exit_code == 0
    finally:
        del bp.METHODS.declared["rank"]
        importlib.reload(score_command)
    assert pd.read_csv(tmp_path / "out.tsv", sep="\t").Rank.min() == 11


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("mist", [bp.Field("Mine", "", "score")], "called mist already"),
        ("mine", [bp.Field("Mine", "")], "one column to rank by"),
        ("mine", [bp.Field("MiST", "", "score", "low")], "cannot be the reverse"),
        ("mine", [bp.Field("Other", "", "score")], "must return a table with Bait, Prey, Other"),
    ],
)
def test_a_wrong_declaration_is_explained(rank, name, fields, message):
    def function(study):
        return pd.DataFrame({"Bait": ["A"], "Prey": ["B"]})

    function.__name__ = name
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.method("Mine", *fields)(function)(STUDY)


@pytest.mark.parametrize("command", ["score", "report"])
def test_help_groups_every_option_under_its_method(command):
    text = CliRunner().invoke(baitprey, [*command.split(), "--help"]).output
    sections = dict(re.findall(r"^With (.*):\n((?:  .*\n)+)", text, re.M))
    for method in bp.METHODS.values():
        if command == "score" or method.kind == "bait-prey":
            own = "".join(
                rows for title, rows in sections.items() if method.name in title.split(", ")
            )
            missing = [o for o in method.options if f"-{o.replace('_', '-')} " not in own]
            assert missing in ([], ["executor"]), method.name


@pytest.mark.parametrize("name", bp.METHODS)
def test_every_column_is_declared(name):
    table = bp.METHODS[name].table(STUDY, **QUICK.get(name, {}))
    assert {field.name for field in table.schema} == set(table.columns)
    assert all(field.meaning.endswith(".") for field in table.schema)


@settings(max_examples=40)
@given(st.sampled_from(["counts", "intensities"]).flatmap(studies))
def test_a_method_that_is_said_to_fit_scores_the_study(study):
    for name, method in bp.METHODS.items():
        if method.unmet_need(study):
            with pytest.raises(bp.BaitpreyError) as refusal:
                method.table(study)
            advised = str(refusal.value).partition("Methods that fit it: ")[2][:-1].split(", ")
            assert not any(bp.METHODS[other].unmet_need(study) for other in filter(None, advised))
        else:
            assert not np.isinf(
                method.table(study, **QUICK.get(name, {})).numbers(method.score)
            ).any()
