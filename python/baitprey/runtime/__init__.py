"""Errors, notes, progress, memory, workers and wording. Knows nothing of proteins."""

from baitprey.runtime.errors import BaitpreyError, import_extra, real_number, warn, whole_number
from baitprey.runtime.notes import Note
from baitprey.runtime.progress import Job, track
from baitprey.runtime.wording import counted, some_of
