"""edgestate export"""

import csv
import io
import json
import shutil
import subprocess

import pytest

from support import ROOT, command, device_path, run


@pytest.fixture
def sample(tmp_path):
    return shutil.copy(ROOT / "tests/unit/snapshot/format-1.db", tmp_path / "a sample?#%.db")


def export(db, *args):
    """The output with its line ends as they are."""
    return subprocess.check_output(command("export", "--db", db, *args)).decode()


def csv_rows(db, **dialect):
    return list(csv.reader(io.StringIO(export(db, "--format", "csv"), newline=""), **dialect))


def test_json_lists_devices_by_id_with_exact_values_and_dates(sample):
    before = sample.read_bytes()
    devices = {device.pop("id"): device for device in json.loads(export(sample))["devices"]}
    names = ["dated", "member", "off", "retained", "times", "unsynchronised", "values"]
    assert list(devices) == [f"g/{name}" for name in names]
    assert devices["g/times"] == {
        "last_seen": "2026-03-01T10:00:10.000Z",
        "offline": False,
        "readings": {
            "early": {"value": 1, "measured_at": "2026-03-01T10:00:00.000Z"},
            "late": {"value": 2, "measured_at": "2026-03-01T10:00:10.000Z"},
            "ageless": {"value": 3, "measured_at": None},
        },
    }
    assert devices["g/off"]["offline"]
    assert devices["g/dated"]["readings"]["n"]["measured_at"] == "2026-03-01T09:00:00.000Z"
    values = {name: each["value"] for name, each in devices["g/values"]["readings"].items()}
    assert values["most"] == 2**64 - 1
    assert values["digits"] == "007"
    assert values["array"] == [1.5, "x", {"k": None}]
    assert sample.read_bytes() == before
    assert list(sample.parent.iterdir()) == [sample]


def test_csv_has_a_row_for_each_reading(sample):
    rows = csv_rows(sample)
    assert rows[0] == ["device", "field", "value", "measured_at"]
    assert len(rows) == 1 + 17
    assert ["g/times", "ageless", "3", ""] in rows
    assert ["g/values", "array", '[1.50,"x",{"k":null}]', "2026-03-01T10:00:00.000Z"] in rows


def test_device_text_is_no_formula_and_no_terminal_command(gateway):
    texts = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", '"=1', "\uff1d1"]
    fields = {f"={number}": text for number, text in enumerate(texts)}
    fields |= {"number": -1.5, "plain": 'a-b, "c"\nd', "controls": "\x1b[2J\x9b\x7f\x00"}
    assert gateway.request("PATCH", device_path("=g/a"), fields).status == 200
    gateway.snapshot()

    for delimiter in ",;\t":
        for row in csv_rows(gateway.db, delimiter=delimiter):
            for cell in set(row) - {"-1.5"}:
                assert not cell.lstrip().startswith(("=", "+", "-", "@", "\uff1d"))
    cells = {field: value for _, field, value, _ in csv_rows(gateway.db)}
    assert cells["'=0"] == "'=1+1"
    assert cells["number"] == "-1.5"
    assert cells["plain"] == fields["plain"]
    assert cells["controls"] == r"\x1b[2J\x9b\x7f\x00"

    text = export(gateway.db)
    assert not set(text) & set("\x1b\x9b\x7f\x00")
    readings = json.loads(text)["devices"][0]["readings"]
    assert {name: each["value"] for name, each in readings.items()} == fields


def test_it_reads_the_file_of_a_gateway_that_runs_or_was_killed(gateway):
    assert json.loads(export(gateway.db)) == {"devices": []}
    gateway.feed("devices/g/a/state", {"n": 1})
    gateway.snapshot()
    running = export(gateway.db)
    assert json.loads(running)["devices"][0]["readings"]["n"]["value"] == 1
    gateway.kill()
    assert export(gateway.db) == running
    assert run("export", cwd=gateway.folder).stdout == running


def test_a_damaged_file_gives_what_is_intact_and_fails(sample):
    sample.write_bytes(sample.read_bytes().replace(b"g/retained", b"g/retainer"))
    result = run("export", "--db", sample)
    assert result.returncode == 1
    assert "corrupt" in result.stderr
    assert len(json.loads(result.stdout)["devices"]) == 6


def test_failures_name_their_cause(sample, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a database.\n" * 100)
    for db, cause in [(tmp_path / "absent", "No such file"), (notes, "no snapshot file")]:
        result = run("export", "--db", db)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
    assert not (tmp_path / "absent").exists()
    assert run("export", "--db", sample, "--format", "xml").returncode == 2

    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            command("export", "--db", sample), stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1
    assert b"No space left" in result.stderr
