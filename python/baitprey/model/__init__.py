"""The data: a study with its design and proteins, groups of proteins, and result tables."""

from baitprey.model.arrays import Floats, Labels, Mask, Names, Places, as_names
from baitprey.model.cells import Cells
from baitprey.model.groups import Groups
from baitprey.model.lists import Lists
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.schema import Field, Schema
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
