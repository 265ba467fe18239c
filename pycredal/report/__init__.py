"""What the command line makes of results: text, CSV and a web page. No name here is public."""
