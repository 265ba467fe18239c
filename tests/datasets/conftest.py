import pytest

from pycredal.datasets import read


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def csv(write):
    return lambda content, **options: read(write(content), **options)


@pytest.fixture
def arff(write):
    return lambda content, **options: read(write(content, "data.arff"), **options)
