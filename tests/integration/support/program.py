"""The program under test: `$EDGESTATE`, behind `$EDGESTATE_EMULATOR` if that is set."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .waiting import TIMEOUT

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("EDGESTATE", ROOT / "build" / "edgestate")).resolve()
EMULATOR = shlex.split(os.environ.get("EDGESTATE_EMULATOR", ""))

Argument = str | int | Path

_TSAN_SUPPRESSIONS = Path(__file__).with_name("tsan.supp")
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")


def command(*args: Argument) -> list[str]:
    return [*EMULATOR, str(PROGRAM), *map(str, args)]


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's environment, without the developer's own settings for the program."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("EDGESTATE")}
    return {"TSAN_OPTIONS": f'suppressions="{_TSAN_SUPPRESSIONS}"', **kept, **(extra or {})}


def has_sanitizer() -> bool:
    return re.search(rb"__[at]san_init", PROGRAM.read_bytes()) is not None


def assert_no_sanitizer_report(output: str) -> None:
    if _SANITIZER_REPORT.search(output):
        raise AssertionError(f"a sanitizer reported:\n{output}")


def run(
    *args: Argument,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    timeout: float = TIMEOUT,
) -> subprocess.CompletedProcess[str]:
    """Runs the program to its end. The caller checks `returncode`, `stdout` and `stderr`."""
    result = subprocess.run(
        command(*args),
        env=environment(env),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        # When a leased command ends, its process group can become orphaned. The kernel then sends
        # SIGHUP and SIGCONT to that group, which must not hold what other tests have frozen.
        start_new_session=True,
    )
    assert_no_sanitizer_report(result.stderr)
    return result
