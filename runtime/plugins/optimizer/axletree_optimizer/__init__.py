"""Folds constants and merges equal nodes. axletree finds this plugin through its entry point."""

import os

LIBRARY = os.path.join(os.path.dirname(__file__), "libaxletree_optimizer.so")
