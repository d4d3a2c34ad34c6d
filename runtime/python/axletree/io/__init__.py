"""Files of any scheme: local paths, `gs://`, and those that plugins add.

Errors are axletree's and also `OSError`s, such as `FileNotFoundError`.
"""

from axletree.io._filesystem import Leftovers, Stat
from axletree.io._gcs_store import GcsSettings
from axletree.io._operations import (
    check_directory,
    check_paths,
    clear_caches,
    configure_gcs,
    copy,
    exists,
    listdir,
    makedirs,
    map_file,
    mkdir,
    open,
    read_bytes,
    remove,
    remove_tree,
    rename,
    rmdir,
    size,
    stat,
    write_bytes,
)
from axletree.io._registry import schemes

__all__ = [
    "GcsSettings",
    "Leftovers",
    "Stat",
    "check_directory",
    "check_paths",
    "clear_caches",
    "configure_gcs",
    "copy",
    "exists",
    "listdir",
    "makedirs",
    "map_file",
    "mkdir",
    "open",
    "read_bytes",
    "remove",
    "remove_tree",
    "rename",
    "rmdir",
    "schemes",
    "size",
    "stat",
    "write_bytes",
]
