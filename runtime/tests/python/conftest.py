import importlib
import uuid

import pytest
from hypothesis import HealthCheck, settings

import axletree as ax

# The same examples on every run, whatever the speed of the machine.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def _cloud_servers():
    with importlib.import_module("cloud").serving() as front:
        yield front


@pytest.fixture
def store(_cloud_servers):
    """The front of the emulator, with a new `bucket` whose address is `root`, and gs:// on it."""
    front, client_for = _cloud_servers, importlib.import_module("cloud").client_for
    front.bucket = client_for(front.emulator_port).create_bucket(f"b{uuid.uuid4().hex}")
    front.root = f"gs://{front.bucket.name}"
    front.start_over()
    front.configure = lambda **changes: ax.io.configure_gcs(
        client_for(front.server_port), ax.io.GcsSettings(**{"retry_time": 1, **changes})
    )
    front.configure()
    return front
