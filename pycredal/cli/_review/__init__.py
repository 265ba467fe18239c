"""The review sheet: rows for a person to check, and their answers read back."""

from pycredal.cli._review._read import Checks, read_checks
from pycredal.cli._review._sheet import may_hold_answers
from pycredal.cli._review._write import write_sheet

__all__ = ["Checks", "may_hold_answers", "read_checks", "write_sheet"]
