"""Contexts, graphs, functions and tracing."""
