"""libfaketime, set up to move a process's date and leave its other clocks alone."""

import subprocess
from pathlib import Path


def faketime_variables(folder: Path) -> dict[str, str]:
    """The caller adds those that give the date. `folder` takes a small library."""
    real_timers = folder / "real_timers.so"
    source = Path(__file__).with_name("real_timers.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", real_timers, source], check=True)
    [faketime] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return {"LD_PRELOAD": f"{real_timers}:{faketime}", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
