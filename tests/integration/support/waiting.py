"""Waiting on conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Long enough for a sanitizer or an emulator on a loaded machine. Only a failing test waits it out.
TIMEOUT = 60.0


def wait_for(
    condition: Callable[[], T | None],
    what: str = "a condition",
    timeout: float = TIMEOUT,
    longest_pause: float = 0.1,
) -> T:
    """Returns the first true value of `condition`, or fails after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}; last saw {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)
