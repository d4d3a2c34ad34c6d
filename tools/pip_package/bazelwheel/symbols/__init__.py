"""Symbol bundles, and reading crashes with them."""
