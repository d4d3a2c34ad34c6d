"""Devices of other processes, over gRPC. Start each with `python -m axletree.worker`."""

from axletree.remote._cluster import Cluster

__all__ = ["Cluster"]
