"""Thin typed wrappers of the C core. Nothing outside this package touches the extension."""
