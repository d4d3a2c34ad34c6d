"""Keeps pull requests on GitHub labelled, assigned and informed."""
