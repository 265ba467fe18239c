"""Any table comes back from each format, and any bytes give a table or a message."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pycredal.datasets import read

# Each example overwrites the one file in `tmp_path`.
quick = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of odd tables, which these are

# Letters at both ends keep a word from being a number, a missing value or padded.
WORDS = st.text("ab é東,;\t|\"'%{}?\\\n", max_size=4).map("x{}z".format)
NUMBERS = st.floats(-1e300, 1e300) | st.integers(-9, 9).map(float) | st.just(np.nan)


@st.composite
def tables(draw):
    rows = draw(st.lists(st.tuples(NUMBERS, WORDS, WORDS), min_size=1, max_size=5))
    return pd.DataFrame([(0.25, "xz", "xaz"), *rows], columns=["size", "word", "class"])


def assert_holds(data, table, rtol=0):
    assert data.feature_names == ["size", "word"]
    np.testing.assert_allclose(data.X["size"], table["size"], rtol=rtol, atol=0)
    assert data.X["word"].tolist() == table["word"].tolist()
    assert data.y.tolist() == table["class"].tolist()


@quick
@given(
    tables(),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_in_any_dialect(tmp_path, table, marks, encoding, line_end, quoting):
    separator, decimal = marks
    cells = table["size"].map(lambda x: repr(x).replace(".", decimal), na_action="ignore")
    text = table.assign(size=cells).to_csv(
        sep=separator, lineterminator=line_end, quoting=quoting, index=False
    )
    (tmp_path / "d.csv").write_bytes(text.encode(encoding))
    assert_holds(read(tmp_path / "d.csv"), table)


def arff_of(table, is_sparse):
    def quoted(word):
        escapes = {"\\": r"\\", "'": r"\'", "\n": r"\n", "\t": r"\t"}
        return f"'{word.translate(str.maketrans(escapes))}'"

    lines = ["@relation d", "@attribute size numeric"]
    for name in "word", "class":
        lines.append(f"@attribute {name} {{{','.join(map(quoted, table[name].unique()))}}}")
    lines.append("@data")
    for size, *words in table.itertuples(index=False):
        cells = ["?" if np.isnan(size) else repr(size), *map(quoted, words)]
        pairs = [f"{j} {cell}" for j, cell in enumerate(cells) if cell != "0.0"]
        lines.append(f"{{{','.join(pairs)}}}" if is_sparse else ",".join(cells))
    return "\n".join(lines)


@quick
@given(tables(), st.booleans())
def test_arff_dense_or_sparse(tmp_path, table, is_sparse):
    (tmp_path / "d.arff.gz").write_bytes(gzip.compress(arff_of(table, is_sparse).encode()))
    assert_holds(read(tmp_path / "d.arff.gz"), table)


@quick
@given(tables())
def test_parquet(tmp_path, table):
    table.to_parquet(tmp_path / "d.parquet")
    assert_holds(read(tmp_path / "d.parquet"), table)


@quick
@given(tables())
def test_xlsx(tmp_path, table):
    table.to_excel(tmp_path / "d.xlsx", index=False)
    assert_holds(read(tmp_path / "d.xlsx"), table, rtol=1e-15)  # the writer keeps 16 digits


def sample(suffix):
    table = pd.DataFrame({"size": [1.5, 0, 3], "word": ["a b", "c,d", "e"], "class": [*"yny"]})
    if suffix == "arff":
        return arff_of(table, is_sparse=False).encode()
    write = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}[suffix]
    write(file := io.BytesIO(), index=False)
    return file.getvalue()


@pytest.mark.parametrize("suffix", ["csv", "arff", "parquet", "xlsx"])
def test_a_damaged_file_gives_a_table_or_a_message_that_names_it(tmp_path, suffix):
    content, path = sample(suffix), tmp_path / f"damaged.{suffix}"
    insertions = st.binary(max_size=3) | st.text(",;\"'{}@%?\r\n\0 1e", max_size=3).map(str.encode)

    @settings(quick, max_examples=60)
    @given(st.integers(0, len(content)), st.integers(0, 3), insertions)
    def check(start, n_removed, inserted):
        path.write_bytes(content[:start] + inserted + content[start + n_removed :])
        try:
            data = read(path)
        except ValueError as error:
            message = str(error)
        else:
            assert data.X.shape[0] == len(data.y) > 0
            return
        assert path.name in message

    check()
