"""Throwaway certificates, made with the openssl program."""

import subprocess
from pathlib import Path
from typing import NamedTuple


class Identity(NamedTuple):
    certificate: Path
    key: Path


def _make(folder: Path, name: str, *options: str | Path) -> Identity:
    made = Identity(folder / f"{name}.crt", folder / f"{name}.key")
    subprocess.run(
        ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-nodes"]
        + ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        + ["-keyout", str(made.key), "-out", str(made.certificate), *map(str, options)],
        check=True,
        capture_output=True,
    )
    return made


class Authority:
    """A certificate authority whose files are in `folder`."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self.certificate, self._key = _make(folder, name)

    def issue(self, name: str, valid_for: str = "IP:127.0.0.1") -> Identity:
        return _make(
            self._folder,
            name,
            *("-CA", self.certificate, "-CAkey", self._key),
            *("-addext", "basicConstraints=critical,CA:FALSE"),
            *("-addext", f"subjectAltName={valid_for}"),
        )
