"""Editable installs (PEP 660): a folder laid out like the wheel, and kept up to date on import."""
