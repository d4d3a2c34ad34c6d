"""Compiled code: what each binary needs, where its libraries go, and which tags it allows."""
