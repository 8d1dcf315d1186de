"""The library's ZIP file: Arduino's builder compiles its example, for a board that is a process."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

from releases import VERSION

from support import ROOT, Broker, Gateway, wait_for


def build_sketch(folder, sketch):
    board = Path(__file__).with_name("arduino_board")
    shutil.copytree(board, folder / "hardware" / "test" / "linux")
    (folder / "build").mkdir()
    command = ["arduino-builder", "-compile", "-fqbn", "test:linux:linux"]
    command += ["-hardware", folder / "hardware", "-hardware", "/usr/share/arduino-builder"]
    command += ["-tools", "/usr/share/arduino-builder", "-libraries", folder / "libraries"]
    subprocess.run([*command, "-build-path", folder / "build", sketch], check=True)
    return folder / "build" / "program"


def test_the_example_reports_and_takes_a_nested_value(installed, tmp_path):
    subprocess.run([ROOT / "scripts" / "arduino-library.sh"], check=True)
    with zipfile.ZipFile(ROOT / "dist" / f"Edgestate-{VERSION}.zip") as archive:
        archive.extractall(tmp_path / "libraries")
    library = tmp_path / "libraries" / "Edgestate"
    assert json.loads((library / "library.json").read_text())["version"] == VERSION
    program = build_sketch(tmp_path, library / "examples" / "Heater" / "Heater.ino")

    with Broker(tmp_path / "broker") as broker, Gateway(tmp_path / "gateway", broker) as gateway:

        def heater():
            return gateway.device("barn/heater") or {}

        with subprocess.Popen([program], env={"BROKER_PORT": str(broker.port)}) as board:
            try:
                first = wait_for(lambda: heater().get("fields"), "the first readings")
                assert first == {"temperature": 20, "limits.low": 5, "heating": False}
                gateway.request("PATCH", "/api/v1/desired/barn/heater", {"limits": {"low": 25}})
                wait_for(lambda: heater()["fields"]["heating"], "the heating to start")
                assert heater()["fields"]["limits.low"] == 25
                assert "desired" not in heater()
            finally:
                board.kill()
        wait_for(lambda: heater()["status"] == "offline", "the last will")
