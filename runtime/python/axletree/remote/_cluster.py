"""The tasks that a context can use."""

import contextlib
import contextvars
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

from axletree import _core
from axletree._tensors.scope import Override, current_scope
from axletree.errors import AlreadyExistsError, FailedPreconditionError, InvalidArgumentError
from axletree.remote._connection import Access, Connection
from axletree.remote._device import RemoteDevice
from axletree.remote._protocol import check_token

Jobs: TypeAlias = Mapping[str, Sequence[str] | Mapping[int, str]]

_LONGEST_DEADLINE = 1_000_000


class Usage(NamedTuple):
    """The tensors that a worker holds for all of its clients. Variables count without bytes."""

    tensors: int
    bytes: int


class Cluster:
    """Adds the device "/job:JOB/replica:0/task:N/device:CPU:0" of each task to the current context.

    `jobs` maps names to the "HOST:PORT" of their tasks, in a list or by index. `local` is the job
    and index of this process, whose address is not used. A call that takes longer than `deadline`
    seconds loses its worker. Any address but loopback needs `certificates` (PEM) and a `token`.
    """

    def __init__(
        self,
        jobs: Jobs,
        /,
        *,
        local: tuple[str, int] | None = None,
        deadline: float = 60,
        token: str | None = None,
        certificates: bytes | None = None,
    ) -> None:
        self._runner = current_scope().runner
        if self._runner.is_tracing:
            raise FailedPreconditionError("Cluster: a graph or a trace cannot join one")
        if not 0 < deadline <= _LONGEST_DEADLINE:
            raise InvalidArgumentError(
                f"Cluster: the deadline {deadline} is not between 0 and {_LONGEST_DEADLINE} seconds"
            )
        self._access = Access(deadline, token and check_token(token), certificates)
        self._devices: dict[str, RemoteDevice] = {}
        self._has_local = False
        self._lock = threading.Lock()
        self.update(jobs, local=local)

    @property
    def devices(self) -> list[str]:
        """The full names of the other tasks' devices."""
        return list(self._devices)

    def update(self, jobs: Jobs, /, *, local: tuple[str, int] | None = None) -> None:
        """Finish pending work and take a new description, or on failure change nothing.

        A task keeps its tensors if it has the same name and address, and still answers.
        """
        self._runner._drain()
        self._update(_addresses(jobs), local)

    def _update(self, addresses: dict[str, str], local: tuple[str, int] | None) -> None:
        own_task = "" if local is None else _task(*local)
        if own_task and addresses.pop(f"{own_task}/device:CPU:0", None) is None:
            raise InvalidArgumentError(f"Cluster: the local task {local} is not among the jobs")
        with self._lock, Override(runner=self._runner):
            connections = self._connect(addresses)
            for name, device in list(self._devices.items()):
                if connections.get(name) is not device.connection:
                    self._devices.pop(name)._remove()
                    device.connection.close()
            if own_task or self._has_local:
                _core.set_local_task(self._runner._native, own_task)
            self._has_local = bool(own_task)
            self._devices = {
                name: self._devices.get(name) or RemoteDevice(name, connection)
                for name, connection in connections.items()
            }

    def _connect(self, addresses: dict[str, str]) -> dict[str, Connection]:
        others = {name for name, *_ in self._runner._native.devices()} - set(self._devices)
        connections = {}
        with contextlib.ExitStack() as undo:
            for name, address in addresses.items():
                if name in others:
                    raise AlreadyExistsError(f"Cluster: a device is already named {name!r}")
                old = self._devices[name].connection if name in self._devices else None
                if old is not None and old.address == address and old.is_alive():
                    connections[name] = old
                else:
                    # Its threads inherit the scope, which would keep our context alive for ever.
                    connections[name] = contextvars.Context().run(Connection, address, self._access)
                    undo.callback(connections[name].close)
            undo.pop_all()
        return connections

    def wait(self) -> dict[str, Usage]:
        """Finish pending work and releases, and return what each device's worker then holds."""
        self._runner._native.wait()
        answers = {name: device.connection.usage() for name, device in self._devices.items()}
        return {
            name: Usage(a.get("tensors", int), a.get("bytes", int)) for name, a in answers.items()
        }

    def close(self) -> None:
        """Leave the cluster. The workers free what this process had there, and go on running."""
        self.update({})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close() if exception[0] is None else self._update({}, None)


def _task(job: str, index: int) -> str:
    task = f"/job:{job}/replica:0/task:{index}"
    if not isinstance(job, str) or not job.isidentifier() or type(index) is not int:
        raise InvalidArgumentError(f"Cluster: {job!r} and {index!r} are not a job and an index")
    return _core.merge_names(task, "")


def _addresses(jobs: Jobs) -> dict[str, str]:
    if not isinstance(jobs, Mapping):
        raise TypeError(f"Cluster: expected a dict of jobs, got {type(jobs).__name__}")
    addresses = {}
    for job, tasks in jobs.items():
        if isinstance(tasks, str):
            raise InvalidArgumentError(f"Cluster: job {job!r} needs a list of addresses")
        for index, address in tasks.items() if isinstance(tasks, Mapping) else enumerate(tasks):
            addresses[f"{_task(job, index)}/device:CPU:0"] = address
    return addresses
