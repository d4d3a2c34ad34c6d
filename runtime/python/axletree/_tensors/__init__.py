"""The tensor class, and the one path from a call to the core."""
