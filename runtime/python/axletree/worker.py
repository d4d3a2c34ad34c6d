"""Runs ops for other processes. It prints its address once it listens, and stops on SIGTERM."""

import argparse
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from axletree.errors import Error, FailedPreconditionError, InvalidArgumentError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m axletree.worker", description=__doc__)
    add = parser.add_argument
    add("--address", default="127.0.0.1:0", metavar="HOST:PORT", help="default: any loopback port")
    add("--certificate", type=Path, metavar="PEM", help="the worker's chain, for TLS")
    add("--key", type=Path, metavar="PEM", help="its private key")
    add("--token-file", type=Path, metavar="FILE", help="holds the secret that clients must show")
    add("--max-bytes", type=int, default=4 << 30, metavar="N", help="of one upload; default: 4 GiB")
    return parser


def _start(options: argparse.Namespace) -> tuple[Any, str]:
    # Here, so that a missing extra is reported like any other error.
    from axletree.remote import _protocol as protocol
    from axletree.remote._service import MOST_CALLS, Service

    if (options.certificate is None) != (options.key is None):
        raise InvalidArgumentError("--certificate and --key go together")
    if not protocol.is_loopback(options.address) and not (options.key and options.token_file):
        raise InvalidArgumentError(
            f"{options.address} is not on loopback, "
            "so it needs --certificate, --key and --token-file"
        )
    token = None
    if options.token_file:
        token = protocol.check_token(options.token_file.read_text("utf-8-sig", "replace").strip())
    server = protocol.grpc.server(
        ThreadPoolExecutor(MOST_CALLS),
        [Service(token, options.max_bytes).handler()],
        maximum_concurrent_rpcs=MOST_CALLS,
        # The pings notice a client whose machine is gone, so that its tensors are freed.
        options=[*protocol.OPTIONS, ("grpc.so_reuseport", 0), ("grpc.keepalive_time_ms", 60_000)],
    )
    try:
        if options.key:
            pair = options.key.read_bytes(), options.certificate.read_bytes()
            port = server.add_secure_port(
                options.address, protocol.grpc.ssl_server_credentials([pair])
            )
        else:
            port = server.add_insecure_port(options.address)
    except RuntimeError:
        raise FailedPreconditionError(
            f"cannot listen on {options.address}: it is taken, or the certificate or key is bad"
        ) from None
    server.start()
    return server, f"{options.address.rpartition(':')[0]}:{port}"


def _main() -> None:
    options, stopping = _parser().parse_args(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        server, address = _start(options)
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidArgumentError) else 1)
    print(address, flush=True)
    while not stopping.wait(1):  # A signal may land on another thread, and not end the wait.
        pass
    server.stop(grace=1).wait()  # Clients that are just leaving would log an abrupt end.


if __name__ == "__main__":
    _main()
