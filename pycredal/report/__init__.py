"""What the command line makes of results: text, CSV and a web page. No name here is public."""

from pycredal.report._folder import write_report as write_report
