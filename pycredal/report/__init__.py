"""An experiment's results for people to read: as text, and as a folder with a web page."""

from pycredal.report._folder import write_report
from pycredal.report._text import to_text

__all__ = ["to_text", "write_report"]
