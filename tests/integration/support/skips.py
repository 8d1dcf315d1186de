"""In CI a skipped test fails, unless its reason is listed here. Loaded by conftest.py."""

import os
import shutil
from collections.abc import Generator
from typing import Any

import pytest

from .program import EMULATOR


def allowed_reasons() -> dict[str, bool]:
    """How a skip's reason starts, and whether it holds in this run."""
    emulated = bool(EMULATOR)
    return {
        # These run in the cross builds.
        "./run cross runs it": not emulated,
        "only the emulator can change the page size": not emulated,
        # The 64-bit build is tested first. The 32-bit run then covers the pair.
        "there is no arm32 build": emulated,
        # These run in the native release build.
        "qemu-user does not let a process adopt orphans": emulated,
        "libfaketime cannot be preloaded under an emulator or a sanitizer": True,
        "an emulator or a sanitizer has memory of its own": True,
        # Debian has no Valkey, and no Redis with hash-field TTLs.
        "scripts/peers.sh has not installed": not shutil.which("micromamba"),
        # Some kernels give user namespaces to root alone.
        "this user may not mount a tmpfs": os.geteuid() != 0,
    }


def fail_if_unlisted(report: pytest.TestReport | pytest.CollectReport) -> None:
    if "CI" not in os.environ or not report.skipped or not isinstance(report.longrepr, tuple):
        return
    reason = report.longrepr[2].removeprefix("Skipped: ")
    if not any(holds and reason.startswith(start) for start, holds in allowed_reasons().items()):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI for a reason that support/skips.py lacks: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[misc]
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    fail_if_unlisted((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[misc]
def pytest_make_collect_report() -> Generator[None, Any, None]:
    fail_if_unlisted((yield).get_result())
