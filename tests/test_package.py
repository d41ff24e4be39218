import ast
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import baitprey as bp


def test_type_checkers_and_programs_see_the_same_names():
    tree = ast.parse(Path(bp.__file__).with_suffix(".pyi").read_text("utf-8"))
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)} - {None}
    assert declared == set(dir(bp))
    assert all(getattr(bp, name) is not None for name in declared)
    assert set(bp.METHODS) <= declared


def test_importing_the_package_loads_nothing_slow():
    code = "import sys, baitprey; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_public_functions_can_be_sent_to_other_processes():
    for function in filter(inspect.isfunction, (getattr(bp, name) for name in dir(bp))):
        assert pickle.loads(pickle.dumps(function)) is function
