"""Hash-locked tools in a per-user cache.

Repository rules run this package on the host's bare Python, so it imports only the standard
library until it has installed py-rattler for itself.
"""
