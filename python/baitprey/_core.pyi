from typing import Any, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from baitprey.model.cells import Cells
from baitprey.runtime.progress import Job
from baitprey.scores.fit import Pairs
from baitprey.scores.measure import Measure
from baitprey.scores.pairs.engine.purifications import Purifications
from baitprey.scores.pairs.engine.ranking import Sampling

_Floats: TypeAlias = NDArray[np.float64]
_Words: TypeAlias = NDArray[np.uint64]
_Numbers: TypeAlias = NDArray[np.uint32]
_Scores: TypeAlias = tuple[_Floats, _Floats, _Floats]
_Texts: TypeAlias = tuple[NDArray[np.uint32], list[str]]

__all__ = [
    "ENOUGH_UNRELATED",
    "EscapedNames",
    "PairEngine",
    "__version__",
    "available_memory",
    "average_linkage",
    "best_first",
    "cells_of_product",
    "compare",
    "draw_trial",
    "enrich",
    "first_rows",
    "fit_saintexpress",
    "hypergeometric_tail",
    "join_values",
    "merge_ranked",
    "moderated_t",
    "normal_tails",
    "overlapping_pairs",
    "pair_products",
    "print_rows",
    "print_worksheet_rows",
    "rank_pairs",
    "run_depths",
    "saint",
    "shuffle_runs",
    "split_columns",
    "step_up",
    "use_vector_level",
    "vector_levels",
    "ward_tree",
]

__version__: str

def vector_levels() -> list[str]: ...
def use_vector_level(name: str) -> None: ...

ENOUGH_UNRELATED: int

def run_depths(cells: Cells, shape: tuple[int, int], counts: bool) -> _Floats: ...
def enrich(
    measure: Measure, pairs: Pairs, comparisons: list[tuple[list[int], list[int]]], job: Job
) -> tuple[_Floats, list[_Floats]]: ...
def rank_pairs(
    measure: Measure,
    pairs: Pairs,
    proteins: int,
    strengths: _Floats,
    enrichments: _Floats,
    job: Job,
) -> _Floats: ...
def compare(
    measure: Measure,
    sets: list[list[int]],
    rows: _Numbers,
    teach: NDArray[np.bool_],
    shuffles: bool,
) -> list[_Floats]: ...
def moderated_t(values: _Floats, design: list[tuple[int, int]]) -> list[list[_Floats]]: ...
def step_up(false_calls: _Floats, bounds: list[int]) -> _Floats: ...
def normal_tails(scores: _Floats) -> _Floats: ...
def fit_saintexpress(
    problem: Any, job: Job
) -> tuple[_Floats, tuple[float, float, float] | None, _Scores, list[tuple[_Scores, _Texts]]]: ...
def join_values(
    values: _Floats, ends: NDArray[np.uint64], decimals: int | None, job: Job
) -> _Texts: ...
def best_first(
    group: NDArray[np.uint32], scores: list[_Floats], tie: NDArray[np.uint32], job: Job
) -> NDArray[np.uintp]: ...
def cells_of_product(left: Cells, right: Cells, rows: _Numbers, columns: _Numbers) -> _Floats: ...
def ward_tree(rows: list[list[float]], by_canberra: bool) -> tuple[list[int], list[Any]]: ...
def available_memory() -> int: ...

@final
class PairEngine:
    def __new__(
        cls,
        study: Purifications,
        formula: str | _Floats | dict[str, Any],
        sampling: Sampling | None,
        job: Job,
    ) -> PairEngine: ...
    def work(self) -> _Words: ...
    def most_pairs(self) -> _Words: ...
    def count_pairs(self, job: Job) -> _Words: ...
    def best_partners(self, count: int, job: Job) -> tuple[NDArray[np.uint32], _Floats]: ...
    def rank(
        self, rows: tuple[int, int, int], top: int, floor: float | None, keys: _Words, job: Job
    ) -> int: ...
    def unpack(self, keys: _Words, with_errors: bool, job: Job) -> list[NDArray[Any]]: ...

def hypergeometric_tail(
    overlap: _Floats, drawn: _Floats, marked: _Floats, total: float
) -> _Floats: ...
def merge_ranked(parts: list[_Words], top: int, keys: _Words, job: Job) -> int: ...
def shuffle_runs(
    cells: Cells, bait_of_run: _Numbers, proteins: int, seed: int, number: int, job: Job
) -> _Numbers: ...
def pair_products(
    cells: Cells, shape: tuple[int, int], a: _Numbers, b: _Numbers, job: Job
) -> _Floats: ...
def overlapping_pairs(
    cells: Cells, costs: NDArray[np.float32], shape: tuple[int, int], least: float, job: Job
) -> tuple[_Numbers, _Numbers, NDArray[np.float32]]: ...
def average_linkage(
    nodes: int, a: _Numbers, b: _Numbers, weights: _Floats, least: float
) -> _Numbers: ...
def draw_trial(
    cells: Cells, runs: list[str], proteins: list[str], sampling: Sampling, trial: int, job: Job
) -> NDArray[np.bool_]: ...

@type_check_only
class _SplitColumns(TypedDict):
    lines: NDArray[np.uint32]
    texts: list[_Texts]
    numbers: _Floats
    odd_places: NDArray[np.uintp]
    odd_texts: _Texts
    widest: tuple[int, int]
    short: tuple[int, int]
    padded: bool
    comments: tuple[int, int]
    runaway_quote: int | None

@final
class EscapedNames:
    def __new__(cls, names: list[str], separator: int | None) -> EscapedNames: ...

def print_worksheet_rows(
    columns: list[tuple[Any, str, int]], rows: int, first_row: int, watcher: Job
) -> list[bytes]: ...
def first_rows(
    text: bytes, separator: int, quoting: bool, most: int
) -> list[tuple[int, int, list[str], bool]]: ...
def split_columns(
    text: bytes,
    start: int,
    separator: int,
    quoting: bool,
    texts: list[int],
    numbers: list[int],
    watcher: Job,
) -> _SplitColumns: ...
def print_rows(columns: list[Any], rows: int, separator: int, watcher: Job) -> list[bytes]: ...
def saint(observations: Any, settings: Any, watcher: Job) -> list[_Scores]: ...
