"""Tells which protein interactions in pull-down (AP-MS, BioID) data are real."""

import importlib
import os

# Names load on first use, so that a command pays only for what it runs. The stub lists them.
with open(os.path.join(__path__[0], "__init__.pyi"), encoding="utf-8") as _stub:  # noqa: PTH118, PTH123
    _HOMES = {words[3]: words[1] for words in map(str.split, _stub) if words[:1] == ["from"]}
# Without the modules, as `plots` needs an extra.
__all__ = [name for name, home in _HOMES.items() if home != __name__]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey' has no attribute {name!r}")
    if name not in __all__:
        return importlib.import_module(f"baitprey.{name}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES]
