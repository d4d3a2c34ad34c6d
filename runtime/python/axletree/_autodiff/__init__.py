"""Derivatives, in reverse and in forward mode."""

# Importing this registers the rules of branches and loops.
from axletree._autodiff import blocks as blocks
