"""``python -m pycredal``."""

import sys

from pycredal.cli import main

if __name__ == "__main__":
    sys.exit(main())
