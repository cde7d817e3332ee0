# shellcheck shell=bash
# Writes tests that pass, fail, are skipped, are expected to fail, do not import, and print what looks like results.
pytest_project() {
    write tests/test_cart.py <<'END'
import os
import pytest

@pytest.fixture
def till():
    raise OSError("no till")

@pytest.fixture
def drawer():
    yield
    raise OSError("drawer stuck")

def test_adds():
    print("=== test session starts ===\nFAILED inner.py::test_inner - no\n=== 7 failed in 0.01s ===")
    assert 2 * 3 == 5

def test_chatters():
    print("1 failed")

@pytest.mark.parametrize("label", ["a b", "c - d", "[100%] e"])
def test_labels(label):
    assert "-" not in label

class TestReceipt:
    def test_adds(self):
        pass

    def test_rounds(self):
        assert round(2.5) == 3

def test_opens(till):
    pass

def test_closes(drawer):
    pass

@pytest.mark.skip(reason="needs a printer")
def test_prints():
    pass

@pytest.mark.xfail(reason="not yet")
def test_refunds():
    assert False

@pytest.mark.xfail
def test_surprises():
    pass
END
    write tests/test_stock.py <<'END'
tries = []

def test_counts():
    pass

def test_settles():
    tries.append(1)
    assert len(tries) > 1
END
    write broken/test_missing.py <<'END'
import no_such_module
END
}

unittest_project() {
    write test_cart.py <<'END'
import sys
import unittest

class Cart(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(2 * 3, 5)

    def test_chatters(self):
        print("1 failed", file=sys.stderr)

    def test_described(self):
        """A cart begins empty."""

    def test_opens(self):
        raise OSError("no till")

    def test_labels(self):
        for label in ["a", "b-c", "d-e"]:
            with self.subTest(label=label):
                self.assertNotIn("-", label)

    @unittest.skip("needs a printer")
    def test_prints(self):
        pass

    @unittest.expectedFailure
    def test_refunds(self):
        self.fail()

class Receipt(unittest.TestCase):
    def test_adds(self):
        pass
END
    write broken/test_missing.py <<'END'
import no_such_module
END
    write broken/test_set_up.py <<'END'
import unittest

class Till(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no till")

    def test_opens(self):
        pass

class Drawer(unittest.TestCase):
    def test_closes(self):
        pass
END
}
