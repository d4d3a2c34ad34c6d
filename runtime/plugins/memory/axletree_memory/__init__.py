"""Files in memory, under `mem://`. axletree finds this plugin through its entry point."""

import os

LIBRARY = os.path.join(os.path.dirname(__file__), "libaxletree_memory.so")
