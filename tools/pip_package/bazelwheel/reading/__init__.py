"""Reads any wheel, whoever built it, without trusting it and without running any of it."""
