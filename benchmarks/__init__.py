"""Benchmarks, each beside a peer in the same run. `ci/nox -s bench` runs them."""
