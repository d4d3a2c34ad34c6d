"""Measures the installed axletree beside its peers. `ci/nox -s bench_runtime` runs this."""
