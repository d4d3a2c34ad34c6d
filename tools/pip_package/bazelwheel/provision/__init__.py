"""Fetches the build tools, each pinned by hash, into a cache that belongs to the user.

Repository rules run this package on whichever Python the machine has, where nothing is installed.
So it imports only the standard library, and the few libraries that it has fetched for itself.
"""
