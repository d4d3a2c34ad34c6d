import unittest

import demo


class AddTest(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(demo.add(2, 3), 5)
