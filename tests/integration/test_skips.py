import os
import subprocess
import sys
from pathlib import Path

import pytest

MARKED = "@pytest.mark.skip(reason={!r})\ndef test_it(): pass"
LISTED = "libfaketime cannot be preloaded under an emulator or a sanitizer"


@pytest.mark.parametrize(
    ("source", "in_ci", "passes"),
    [
        (MARKED.format("no time"), False, True),
        (MARKED.format("no time"), True, False),
        (MARKED.format(LISTED), True, True),
        ("def test_it(): pytest.skip('no time')", True, False),
        ("pytest.importorskip('no_such_module')", True, False),
    ],
)
def test_a_skip_fails_in_ci_unless_it_is_listed(tmp_path, source, in_ci, passes):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    env = {name: value for name, value in os.environ.items() if name != "CI"}
    env["PYTHONPATH"] = str(Path(__file__).parent)
    if in_ci:
        env["CI"] = "true"
    command = [sys.executable, "-m", "pytest", "-p", "support.skips"]
    run = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert (run.returncode == 0) == passes, run.stdout
    assert ("skipped in CI" in run.stdout) != passes
