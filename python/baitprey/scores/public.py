"""The one way to make a function public: users get a DataFrame, and our own code its `Table`."""

from __future__ import annotations

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, Protocol, cast

from baitprey.model import Table
from baitprey.model.schema import PAIRS

if TYPE_CHECKING:
    import pandas as pd

Arguments = ParamSpec("Arguments")


class Pending(ABC):
    """A result that may be too large to hold, and is computed when it is asked for."""

    schema = PAIRS

    @abstractmethod
    def table(self) -> Table: ...

    @abstractmethod
    def batches(self, scratch: Path) -> Generator[Table]: ...


class Public(Protocol[Arguments]):
    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> pd.DataFrame: ...

    def table(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Table: ...


def finished(result: Table | Pending) -> Table:
    return result if isinstance(result, Table) else result.table()


def public(function: Callable[Arguments, Table | Pending]) -> Public[Arguments]:
    def table(*arguments: Arguments.args, **options: Arguments.kwargs) -> Table:
        return finished(function(*arguments, **options))

    # A plain function, so that help, pickle and doctest treat it as one.
    @functools.wraps(function)
    def frame(*arguments: Arguments.args, **options: Arguments.kwargs) -> pd.DataFrame:
        return table(*arguments, **options).to_frame()

    signature = inspect.signature(function).replace(return_annotation="pandas.DataFrame")
    vars(frame).update(table=table, __signature__=signature)
    return cast("Public[Arguments]", frame)
