import pytest


@pytest.fixture
def save(tmp_path):
    """Saves bytes, or text in which ~ stands for a tab, and gives the path."""

    def saved(content, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(
            content if isinstance(content, bytes) else content.replace("~", "\t").encode()
        )
        return path

    return saved


@pytest.fixture
def values():
    """A study's values by run and protein."""

    def of(study):
        cells = study.cells
        names = zip(study.runs.names[cells.run], study.proteins.ids[cells.protein], strict=True)
        return dict(zip(names, cells.value.tolist(), strict=True))

    return of
