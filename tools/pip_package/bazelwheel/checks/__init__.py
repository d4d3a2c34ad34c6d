"""A wheel in, findings out."""
