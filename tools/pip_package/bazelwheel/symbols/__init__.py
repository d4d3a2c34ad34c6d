"""Reads symbol bundles, and uses them to explain a stack trace or to debug an installed wheel.

A symbol bundle is a zip file with the sources of a wheel's binaries, and with the debug info that
was stripped from them.
"""
