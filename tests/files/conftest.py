import pytest

from nfs_automl.files.options import ReadOptions
from nfs_automl.files.reading import open_table, read_whole


@pytest.fixture
def source_of(tmp_path):
    """Save text or bytes as a file, and open it expecting a column named y."""

    def source_of(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_table(path, ["y"], ReadOptions(**options))

    return source_of


@pytest.fixture
def read(source_of):
    def read(content, types=None, **options):
        return read_whole(source_of(content, **options), types or {})

    return read


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("nfs_automl.files.delimited.MAX_ROW_BYTES", 256)
