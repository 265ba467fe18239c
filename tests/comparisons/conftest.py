"""Makes `validation` importable, last on the path so that the installed pycredal is tested."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
