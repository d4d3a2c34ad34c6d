"""`check`, `inspect` and `diff`: any wheel goes in, and findings or a report come out."""
