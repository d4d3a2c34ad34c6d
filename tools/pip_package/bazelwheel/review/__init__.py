"""A change in, a verdict out."""
