"""Every finding's code, with its meaning and its remedy. A code never changes its meaning."""

from typing import NamedTuple


class Code(NamedTuple):
    meaning: str
    remedy: str


_REPACK = "Write the wheel with a build backend, and do not edit it with a zip tool."
_RETAG = "Build it for the tag, or give the wheel the tag that it was built for."

CODES = {
    "archive-unreadable": Code(
        "Not a zip or gzipped tar file, or cut short.", "Fetch or build it again."
    ),
    "archive-damaged": Code("A file fails its checksum or size.", "Fetch or build it again."),
    "archive-expansion": Code(
        "It expands more than 50 times, to more than 64 MiB. PyPI refuses it; nothing is read.",
        "Leave out the files that are mostly padding.",
    ),
    "archive-method": Code("A file is encrypted, or neither stored nor deflated.", _REPACK),
    "archive-layout": Code(
        "Headers that disagree, data descriptors, entry comments, stray data or bad zip64.", _REPACK
    ),
    "archive-duplicate": Code("Two entries have one name.", _REPACK),
    "path-unsafe": Code("A path is absolute, or leaves the archive.", "Do not install it."),
    "path-invalid": Code(
        "A name is too long, not UTF-8, or holds a control character.", "Rename the file."
    ),
    "path-collision": Code(
        "A name is both a file and a folder, or two differ only by case or by install scheme.",
        "Rename one of them.",
    ),
    "over-limit": Code(
        "It passes a limit of `check`, so that part is not examined.", "Make it smaller."
    ),
    "record-missing": Code("RECORD is absent or unreadable.", _REPACK),
    "record-mismatch": Code(
        "RECORD lacks a file, lists an absent one, or has another hash or size.",
        "After any edit, write the wheel again with `wheel pack`.",
    ),
    "filename": Code(
        "The file's name is malformed, not normalised, or at odds with the metadata.",
        "Name it NAME-VERSION-TAGS.whl, in lower case with underscores.",
    ),
    "dist-info": Code(
        "The dist-info folder is absent, doubled, or spelled unlike the file's name.",
        "Name the one folder as the wheel's own name begins.",
    ),
    "wheel-file": Code("WHEEL is absent, of an unknown version, or has other tags.", _REPACK),
    "data-folder": Code(
        "A file in `*.data/` is in no install scheme.",
        "Move it below purelib, platlib, scripts, headers or data.",
    ),
    "platform-refused": Code(
        "PyPI does not take the platform tag, such as `linux_x86_64`.",
        "Build a manylinux wheel.",
    ),
    "size-pypi": Code(
        "Over 100 MiB, which PyPI takes only from a project that was granted more.",
        "Ask PyPI for a higher limit, or split the wheel.",
    ),
    "size-budget": Code(
        "Over `--max-size`, or the project's `max-size`.",
        "See what is large with `bazelwheel inspect`.",
    ),
    "metadata-invalid": Code(
        "METADATA or PKG-INFO is absent, or has a field that PyPI refuses.",
        "Correct it in pyproject.toml.",
    ),
    "version-local": Code("A local version, such as `1.0+cpu`.", "Drop the part after the plus."),
    "requirement-url": Code("A requirement is a direct URL.", "Require a released version."),
    "classifier": Code(
        "A classifier is unknown or deprecated.", "Use one from PyPI's list of classifiers."
    ),
    "description": Code(
        "The description does not render, or renders as nothing.",
        "Correct the readme's markup or its content type, or give it some text.",
    ),
    "license-conflict": Code(
        "Both License and License-Expression are given.", "Keep only the expression."
    ),
    "license-file-missing": Code(
        "A License-File is not in the archive.",
        "Ship it under licenses/ in a wheel's dist-info folder, and at that path in an sdist.",
    ),
    "entry-points": Code(
        "entry_points.txt is malformed.", 'Write each as name = "package.module:function".'
    ),
    "sdist-name": Code(
        "An sdist's file name is not the one that its metadata requires.",
        "Name it NAME-VERSION.tar.gz, in lower case with underscores.",
    ),
    "sdist-layout": Code(
        "An sdist is not one folder with a project to build, or holds a sparse or special file.",
        "Write the sdist with a build backend, as `python -m build --sdist` does.",
    ),
    "binary-damaged": Code("A module or library is no whole ELF file.", "Build or fetch it again."),
    "tag-any": Code("A native file in a wheel tagged `any`.", "Give the wheel a platform tag."),
    "tag-architecture": Code("A binary is for another processor or system.", _RETAG),
    "tag-glibc": Code(
        "A binary needs a newer or another C or C++ library than the tag promises.", _RETAG
    ),
    "tag-abi": Code("A module's file suffix is for another Python than the tag's.", _RETAG),
    "tag-abi3": Code(
        "A binary uses symbols outside the stable ABI of the tag's Python.",
        "Compile it with Py_LIMITED_API for that version, or tag it for one Python.",
    ),
    "library-missing": Code(
        "A needed library will not be found once the wheel is installed.",
        "Ship the library, in a folder that the binary's $ORIGIN search path names.",
    ),
    "library-elsewhere": Code(
        "A needed library seems left to a requirement, a driver, or code that loads it first.",
        "Confirm that with --install.",
    ),
    "library-libpython": Code(
        "A library links to libpython, which many Pythons do not have.",
        "Link without it: the interpreter supplies those symbols.",
    ),
    "search-path": Code(
        "A search path names the build tree (`_solib`, `.runfiles`), or is not below `$ORIGIN`.",
        "Remove those entries, as build_pip_package does.",
    ),
    "executable-stack": Code(
        "A library asks for an executable stack, and glibc 2.41 and newer will not load it.",
        "Link it with -Wl,-z,noexecstack.",
    ),
    "not-loadable": Code(
        "The loader refuses a binary, or a file named as a module is a program or another module.",
        "Link it as an ordinary shared library for Linux, under the name of its module.",
    ),
    "static-tls": Code(
        "A library needs more initial-exec thread-local data than the loader keeps spare.",
        "Compile it with -ftls-model=global-dynamic, or make that data smaller.",
    ),
    "text-relocations": Code(
        "Code is patched as it loads, which SELinux and musl refuse.", "Compile it with -fPIC."
    ),
    "runtime-symbols": Code(
        "A library exports its own copy of the C++ run-time, which may mix with another.",
        "Link it with -Wl,--exclude-libs,ALL, or with a version script.",
    ),
    "sanitizer": Code(
        "A binary was built with asan, tsan, ubsan or the like. It is slow, and may abort.",
        "Publish a build without the sanitizer, such as that of --config=release.",
    ),
    "duplicate-file": Code(
        "Files of 1 MiB or more have the same contents.",
        "Ship one copy. A wheel holds each symbolic link as a whole file.",
    ),
    "install-skipped": Code(
        "With `--install`: it is an sdist, or no Python here can run the wheel.",
        "Check a wheel of it on the wheel's own platform.",
    ),
    "install-failed": Code("With `--install`: pip failed.", "Correct what pip names."),
    "import-failed": Code(
        "With `--install`: a package or extension failed, crashed or hung on import.",
        "Import it in a new environment to see the whole error.",
    ),
}
