"""What the layers above use of this package beyond its public names.

They import from here, and from none of the other private modules.
"""

from pycredal.datasets._data_file import DataFile
from pycredal.datasets._dataset import categorical_mask, take_rows, typed_features
from pycredal.datasets._format import Format
from pycredal.datasets._frame import file_of
from pycredal.datasets._named import NAMES
from pycredal.datasets._read import open_file
from pycredal.datasets._roles import Roles, dataset_of

__all__ = [
    "NAMES",
    "DataFile",
    "Format",
    "Roles",
    "categorical_mask",
    "dataset_of",
    "file_of",
    "open_file",
    "take_rows",
    "typed_features",
]
