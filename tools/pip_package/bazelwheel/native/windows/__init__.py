"""Windows: PE files, DLLs that are found by name alone, and the tags that start with "win"."""
