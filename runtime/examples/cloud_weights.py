"""Saves weights to a Cloud Storage emulator that it starts, and loads them twice.

Needs: axletree[gcs,weights] gcp-storage-emulator
"""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any

from gcp_storage_emulator.server import create_server
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client

import axletree as ax

PATH = "gs://models/weights.safetensors"


@contextlib.contextmanager
def emulated_client() -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with create_server("127.0.0.1", port, in_memory=True, default_bucket="models"):
        options = {"api_endpoint": f"http://127.0.0.1:{port}"}
        yield Client("example", AnonymousCredentials(), client_options=options)


def main() -> None:
    weights = {"layer": ax.random.Generator(0).normal((1000, 1500), dtype=ax.float32)}
    fetched: list[int] = []

    def count(response: Any, **_: object) -> None:
        if "alt=media" in response.url:
            fetched.append(int(response.headers["Content-Length"]))

    with emulated_client() as client:
        client._http.hooks["response"].append(count)
        ax.io.configure_gcs(client)
        ax.save_weights(weights, PATH)
        for attempt in ("first", "second"):
            fetched.clear()
            is_same = bool(ax.all(ax.load_weights(PATH)["layer"] == weights["layer"]))
            print(
                f"{attempt} load: {sum(fetched)} bytes in {len(fetched)} fetches, same: {is_same}"
            )


if __name__ == "__main__":
    main()
