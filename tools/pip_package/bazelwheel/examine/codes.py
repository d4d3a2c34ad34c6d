"""The code of every finding, with its meaning and its remedy.

Users match on these codes, so a code never changes its meaning. docs/reference.md is generated
from this table.
"""

from typing import NamedTuple


class Code(NamedTuple):
    """The text that belongs to one code."""

    meaning: str
    """What is wrong. It appears in the reference."""
    remedy: str
    """What to do about it. It appears in the reference, and after every finding with this code."""


_REFETCH = "Fetch or build it again."
_REPACK = "Write the wheel with a build backend, and do not edit it with a zip tool."
_RETAG = "Build it for the tag, or give the wheel the tag that it was built for."

CODES = {
    "archive-unreadable": Code(
        "The file is not a zip file or a gzipped tar file, or it is cut short.", _REFETCH
    ),
    "archive-damaged": Code(
        "A file does not have the checksum or the size that the archive lists for it.", _REFETCH
    ),
    "archive-expansion": Code(
        "The wheel expands to more than 50 times its size and to more than 64 MiB. PyPI refuses"
        " such a wheel, and `check` reads none of its files.",
        "Leave out the files that are mostly padding.",
    ),
    "archive-method": Code(
        "A file is encrypted, or is compressed with another method than deflate.", _REPACK
    ),
    "archive-layout": Code(
        "The zip file has a structure that PyPI refuses: headers that disagree, data descriptors,"
        " comments on entries, stray data or malformed zip64 records.",
        _REPACK,
    ),
    "archive-duplicate": Code("Two entries of the archive have the same name.", _REPACK),
    "path-unsafe": Code(
        "A path is absolute, or leads out of the archive.", "Do not install this archive."
    ),
    "path-invalid": Code(
        "A file's name is too long, is not UTF-8, contains a control character, or is one that"
        " the Windows which the wheel is for cannot hold.",
        "Rename the file.",
    ),
    "path-collision": Code(
        "A name is both a file and a folder, two names differ only by case, or two files are"
        " installed at the same place.",
        "Rename one of them.",
    ),
    "over-limit": Code(
        "A part of the archive exceeds one of the limits of `check`, so it is not examined.",
        "Make that part smaller.",
    ),
    "record-missing": Code("RECORD is absent or unreadable.", _REPACK),
    "record-mismatch": Code(
        "RECORD omits a file, lists one that is absent, or lists a wrong hash or size.",
        "After any edit, write the wheel again with `wheel pack`.",
    ),
    "filename": Code(
        "The wheel's file name is malformed, is not normalised, or disagrees with the metadata.",
        "Name it NAME-VERSION-TAGS.whl, in lower case with underscores.",
    ),
    "dist-info": Code(
        "The wheel has no dist-info folder, has several, or has one whose name does not match the"
        " wheel's file name.",
        "Keep one NAME-VERSION.dist-info folder, spelled as in the wheel's file name.",
    ),
    "wheel-file": Code(
        "WHEEL is absent, has an unknown version, or lists other tags than the file name does.",
        _REPACK,
    ),
    "data-folder": Code(
        "A file in `*.data/` is not in a subfolder that installers know.",
        "Move it below purelib, platlib, scripts, headers or data.",
    ),
    "platform-refused": Code(
        "The wheel has a platform tag that PyPI refuses, such as `linux_x86_64`.",
        "Build a manylinux wheel.",
    ),
    "size-pypi": Code(
        "The file is over 100 MiB. PyPI accepts that only if it has raised the project's limit.",
        "Ask PyPI for a higher limit, or split the wheel.",
    ),
    "size-budget": Code(
        "The wheel is larger than `--max-size`, or than the project's `max-size`.",
        "See what is large with `bazelwheel inspect`.",
    ),
    "metadata-invalid": Code(
        "METADATA or PKG-INFO is absent, or has a field that PyPI refuses.",
        "Correct it in pyproject.toml.",
    ),
    "version-local": Code(
        "The version has a local part, as in `1.0+cpu`, which PyPI refuses.",
        "Remove the plus sign and what follows it.",
    ),
    "requirement-url": Code(
        "A requirement is a direct URL, which PyPI refuses.", "Require a released version."
    ),
    "classifier": Code(
        "A classifier is unknown or deprecated.", "Use one from PyPI's list of classifiers."
    ),
    "description": Code(
        "The long description (the readme) does not render, or renders as an empty page.",
        "Correct the readme's markup or its content type, or give it some text.",
    ),
    "license-conflict": Code(
        "The metadata has both License and License-Expression.", "Keep only License-Expression."
    ),
    "license-file-missing": Code(
        "The metadata names a License-File that is not in the archive.",
        "Ship it under licenses/ in a wheel's dist-info folder, or at the named path in an sdist.",
    ),
    "entry-points": Code(
        "entry_points.txt is malformed.",
        'Write each entry point as name = "package.module:function".',
    ),
    "sdist-name": Code(
        "An sdist's file name is not the one that its metadata requires.",
        "Name it NAME-VERSION.tar.gz, in lower case with underscores.",
    ),
    "sdist-layout": Code(
        "An sdist does not consist of one folder with a project to build, or it contains a sparse"
        " file, a device or a pipe.",
        "Write the sdist with a build backend, as `python -m build --sdist` does.",
    ),
    "binary-damaged": Code(
        "An extension module or a library is cut short or corrupt, or is not a binary at all.",
        "Build or fetch it again.",
    ),
    "tag-any": Code(
        "A wheel that is tagged `any` contains compiled code.", "Give the wheel a platform tag."
    ),
    "tag-architecture": Code(
        "A binary is for another processor or operating system than the wheel's tag says.", _RETAG
    ),
    "tag-glibc": Code(
        "A binary needs a newer or a different C or C++ library than the tag promises.", _RETAG
    ),
    "tag-macos": Code("A binary is built for a newer macOS than the tag promises.", _RETAG),
    "tag-abi": Code(
        "An extension module's file suffix, or the Python DLL that it links to, is for another"
        " Python than the wheel's tag says.",
        _RETAG,
    ),
    "tag-abi3": Code(
        "A binary in an abi3 wheel uses symbols outside the stable ABI of the tag's Python.",
        "Compile it with Py_LIMITED_API for that version, or tag the wheel for a single Python.",
    ),
    "library-missing": Code(
        "A binary needs a library that will not be found once the wheel is installed.",
        "Ship the library, in a folder that the binary searches.",
    ),
    "library-elsewhere": Code(
        "A binary does not find a library in the wheel, but a required package, a GPU driver,"
        " Microsoft's redistributable or code that runs earlier seems to supply it.",
        "Run `bazelwheel check --install` to confirm that it loads.",
    ),
    "library-libpython": Code(
        "A binary links to libpython, which many Python installations do not have.",
        "Link without it: the interpreter supplies those symbols.",
    ),
    "search-path": Code(
        "A binary's search path for libraries points into the build tree (`_solib`, `.runfiles`),"
        " or is not relative to the binary. On macOS, the same goes for the path of a library.",
        "Remove those entries, as build_pip_package does.",
    ),
    "signature": Code(
        "A binary for macOS was changed after it was signed, or has code for arm64 and no"
        " signature. A Mac with arm64 kills the process that loads it.",
        "Sign it after the last change, as `codesign --force --sign -` does.",
    ),
    "executable-stack": Code(
        "A library asks for an executable stack, so glibc 2.41 and newer will not load it.",
        "Link it with -Wl,-z,noexecstack.",
    ),
    "not-loadable": Code(
        "The system's loader refuses a binary, or a file that is named as an extension module is"
        " really a program or a different module.",
        "Link it as an ordinary shared library, under the name of its module.",
    ),
    "static-tls": Code(
        "A library has more initial-exec thread-local data than the loader reserves for libraries"
        " that are loaded after the process has started.",
        "Compile it with -ftls-model=global-dynamic, or make that data smaller.",
    ),
    "text-relocations": Code(
        "A binary's code has to be patched as it loads, which SELinux and musl refuse.",
        "Compile it with -fPIC.",
    ),
    "runtime-symbols": Code(
        "A library exports its own copy of the C++ run-time library, which may get mixed up with"
        " another copy in the same process.",
        "Link it with -Wl,--exclude-libs,ALL, or with a version script.",
    ),
    "sanitizer": Code(
        "A binary was built with a sanitizer such as asan, tsan or ubsan, so it is slow and may"
        " abort.",
        "Publish a build without the sanitizer, such as one from --config=release.",
    ),
    "cuda-no-ptx": Code(
        "A binary has GPU code, but none that a driver can compile for GPUs of a later generation.",
        'Add PTX for the newest architecture, such as "compute_120", without an "a" or "f".',
    ),
    "cuda-driver": Code(
        "The wheel holds a library of NVIDIA's driver, which has to match the user's kernel.",
        "Leave it out. The user's machine supplies it.",
    ),
    "cuda-mixed": Code(
        "The wheel's binaries and requirements belong to more than one major version of CUDA.",
        "Build one wheel for each version.",
    ),
    "cuda-requirement": Code(
        "A binary needs a library of NVIDIA's that neither the wheel nor a requirement supplies.",
        "Require NVIDIA's wheel for that library and version of CUDA, if only in an extra.",
    ),
    "duplicate-file": Code(
        "Two or more files of at least 1 MiB have the same contents.",
        "Ship one copy. A wheel cannot hold symbolic links, so each link becomes a whole file.",
    ),
    "install-skipped": Code(
        "`--install` did nothing, because the file is an sdist or because no Python on this"
        " machine can run the wheel.",
        "Run `check --install` on a wheel, on the platform that the wheel is for.",
    ),
    "install-failed": Code(
        "With `--install`, pip could not install the wheel.",
        "Correct the problem that pip reports.",
    ),
    "import-failed": Code(
        "With `--install`, importing a package or an extension module failed, crashed or hung.",
        "Import it in a new environment to see the whole error.",
    ),
}
