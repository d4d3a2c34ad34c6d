"""Source distributions: the part of a workspace that one wheel is built from."""
