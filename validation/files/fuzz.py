"""Fuzz the readers with atheris: ``python -m validation.files.fuzz -max_total_time=600``.

Needs ``pip install atheris``. Any input must give a consistent data set, or a ValueError of one
line that names the file. Other arguments go to libFuzzer.
"""

import gc
import inspect
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import pandas as pd

from pycredal.datasets import read

ARFF = """@relation 'r: -C 1'
@attribute 'a\\'s' {0,1}
@attribute x real [0,1]
@attribute c{p,'q r',"?"}
@attribute s string
@attribute d date "yyyy-MM-dd HH:mm"
@data
1,0.5,p,'w\\n',"2020-01-02 03:04",{2} % note
{1 ?,2 'q r'}
"""
# An input's first byte chooses the file; the rest is its content.
FILES = ("data.arff", "data.csv", "data.dat", "labels.xml")
SEEDS = (
    ARFF,
    'Title\n\nx;c;d;y\n1.234,5;"a;b";2020-01-02;1\n12%;TRUE;31/01/2020;0\nNA;01;;1\n',
    "@relation k\n@attribute a real\n@attribute y {0,1}\n@inputs a\n@outputs y\n@data\n<null>, 1\n",
    '<?xml version="1.0"?><labels><label name="a&apos;s"></label></labels>',
)


def check(folder: Path, content: bytes) -> None:
    path = folder / FILES[content[0] % len(FILES) if content else 0]
    path.write_bytes(content[1:])
    try:
        data = read(folder / "fixed.arff", labels=path) if path.suffix == ".xml" else read(path)
    except ValueError as error:
        if not str(error).startswith(str(folder)) or "\n" in str(error):
            raise
        return
    assert data.lines is not None
    assert pd.Index(data.lines).is_monotonic_increasing
    assert data.describe()["rows"] == len(data.y) > 0


def main() -> None:
    # atheris.instrument_imports does not see through the loader of an editable install.
    for function in filter(inspect.isfunction, gc.get_objects()):
        if str(function.__module__).startswith("pycredal.datasets"):
            atheris.instrument_func(function)
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "fixed.arff").write_text(ARFF)
        (folder / "corpus").mkdir()
        for index, seed in enumerate(SEEDS):
            (folder / "corpus" / str(index)).write_bytes(bytes([index]) + seed.encode())
        atheris.Setup([*sys.argv, str(folder / "corpus")], lambda content: check(folder, content))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
