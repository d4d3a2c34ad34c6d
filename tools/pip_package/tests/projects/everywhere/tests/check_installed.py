import platform
import subprocess
import unittest

import pkg
from pkg import first
from pkg.sub import second


class Installed(unittest.TestCase):
    def test_exceptions_cross_the_library(self):
        for module in (first, second):
            assert module.caught() == "thrown in the library"
            assert module.in_flight() == (0, 0)

    def test_error_codes_compare_equal(self):
        assert first.codes_agree()
        assert second.codes_agree()

    def test_the_library_is_loaded_once(self):
        assert [first.count(), second.count(), first.count()] == [1, 2, 3]

    @unittest.skipIf(platform.machine() == "aarch64", "qemu starts no further programs")
    def test_the_program_finds_the_library(self):
        assert subprocess.check_output(["tool"], text=True) == "thrown for the tool\n"

    def test_the_package_keeps_its_docstring(self):
        assert pkg.__doc__ == "Two modules that share a library."
