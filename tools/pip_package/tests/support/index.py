"""A folder of forged wheels that pip takes for an index, with a lock of their hashes."""

import collections
import hashlib
import zipfile


class Index:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self._hashes = folder, collections.defaultdict(list)

    def add(self, name, files=(), requires=(), tag="py3-none-any"):
        """Writes a wheel with the version 1.0, and returns its path."""
        stem = f"{name.replace('-', '_')}-1.0"
        headers = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1.0", "License: MIT"]
        headers += [f"Requires-Dist: {each}" for each in requires]
        contents = dict(files) | {
            f"{stem}.dist-info/METADATA": "\n".join(headers) + "\n",
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        }
        record = f"{stem}.dist-info/RECORD"
        contents[record] = "".join(f"{path},,\n" for path in [*contents, record])
        wheel = self.folder / f"{stem}-{tag}.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, content in contents.items():
                archive.writestr(zipfile.ZipInfo(path), content)
        self._hashes[name].append(hashlib.sha256(wheel.read_bytes()).hexdigest())
        return wheel

    def lock(self):
        return "".join(
            " \\\n    ".join([f"{name}==1.0", *(f"--hash=sha256:{each}" for each in hashes)])
            + "\n    # via a test\n"
            for name, hashes in self._hashes.items()
        )
