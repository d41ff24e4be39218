"""The one error type, the one warning type, and the checks that options and extras share."""

import importlib
import numbers
import operator
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any


class BaitpreyError(ValueError):
    """Bad input or a request that cannot be met. The message gives the cause and the remedy."""


class BaitpreyWarning(UserWarning):
    """The result stands, but the user should know something about it."""


def warn(message: str) -> None:
    warnings.warn(message, BaitpreyWarning, stacklevel=2)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and those that it was raised in answer to."""
    while error is not None:
        yield error
        error = error.__context__


def whole_number(name: str, value: Any, *, least: int = 1, most: int = 2**63 - 1) -> int:
    """Return an option as an int, or say what is wrong with it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise BaitpreyError(f"{name} must be a whole number, not {value!r}.") from None
    if number < least:
        raise BaitpreyError(f"{name} must be at least {least:,}, not {number:,}.")
    if number > most:
        raise BaitpreyError(f"{name} must be at most {most:,}, not {number:,}.")
    return number


def real_number(name: str, value: Any, *, most: float, above: float | None = None) -> float:
    """Return an option as a float in (above, most], or else [0, most], or say what is wrong."""
    if isinstance(value, numbers.Real):
        number = float(value)
        if (number >= 0 if above is None else number > above) and number <= most:
            return number
    lowest = "at least 0" if above is None else f"above {above:g}"
    raise BaitpreyError(f"{name} must be {lowest} and at most {most:g}, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or give the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BaitpreyError(
            f"This needs {error.name}, which comes with baitprey's '{extra}' extra. "
            f'In your clone of baitprey, run: pip install ".[{extra}]"'
        ) from error
