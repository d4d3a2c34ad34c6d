"""Decides where libraries go and how binaries find them, and audits the result."""
