"""A pytest plugin that makes each test fail inside passlib, so that its traceback shows real code and values."""

import sys
import zlib
from types import FrameType
from typing import Protocol


class Item(Protocol):
    name: str


def pytest_runtest_call(item: Item) -> None:
    calls_left = 1 + zlib.crc32(item.name.encode()) % 12

    def count_call(frame: FrameType, event: str, _: object) -> None:
        nonlocal calls_left
        module = frame.f_globals.get("__name__", "")
        if event == "call" and module.startswith("passlib.") and not module.startswith("passlib.tests"):
            calls_left -= 1
            if calls_left == 0:
                raise RuntimeError("broken on purpose")

    sys.setprofile(count_call)


def pytest_runtest_teardown() -> None:
    sys.setprofile(None)
