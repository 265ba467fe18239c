"""Models of how true labels become recorded ones. No name is public from here."""
