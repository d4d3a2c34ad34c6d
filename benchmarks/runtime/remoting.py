"""Times a worker on loopback, beside a gRPC server that only moves bytes."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import data_parallel
import grpc

import axletree as ax
from axletree.remote import Cluster
from benchmarks.runtime.pairing import Pair, in_turns

_SIZE = 100_000_000
_CHUNK = 1 << 20


def compare() -> Iterator[Pair]:
    with (
        data_parallel.worker() as address,
        Cluster({"worker": [address]}) as cluster,
        _bare_server() as bare_address,
        grpc.insecure_channel(bare_address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        (device,) = cluster.devices
        echo, small = channel.unary_unary("/Bare/Echo"), ax.ones(4, device=device)
        times = in_turns(lambda: echo(bytes(64)), lambda: small + small)
        yield Pair("Remote add of four floats", "bare gRPC", *times, None)

        upload, download = (
            channel.stream_unary("/Bare/Upload"),
            channel.unary_stream("/Bare/Download"),
        )
        data, here = bytes(range(100)) * (_SIZE // 100), ax.ones(_SIZE // 8)
        times = in_turns(lambda: upload(_chunks(data)), lambda: here.to_device(device))
        yield Pair("Copy of 100 MB to a worker", "bare gRPC", *times, None)

        there = here.to_device(device)
        # Each read needs a new handle, because a handle keeps the copy that it has fetched.
        times = in_turns(
            lambda: b"".join(download(b"")), lambda: ax.stop_gradient(there).to_device(here.device)
        )
        yield Pair("Copy of 100 MB from a worker", "bare gRPC", *times, None)


def _chunks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))


@contextlib.contextmanager
def _bare_server() -> Iterator[str]:
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


def _serve() -> None:
    """Runs the bare server until this process's standard input is closed."""
    held = [b""]

    def upload(chunks: Iterator[bytes], _: object) -> bytes:
        held[0] = b"".join(chunks)
        return b""

    methods = {
        "Echo": grpc.unary_unary_rpc_method_handler(lambda request, _: request),
        "Upload": grpc.stream_unary_rpc_method_handler(upload),
        "Download": grpc.unary_stream_rpc_method_handler(lambda *_: _chunks(held[0])),
    }
    handler = grpc.method_handlers_generic_handler("Bare", methods)
    server = grpc.server(ThreadPoolExecutor(), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    sys.stdin.read()
    server.stop(None).wait()


if __name__ == "__main__":
    _serve()
