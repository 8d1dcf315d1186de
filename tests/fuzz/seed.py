"""Writes a fuzz target's first inputs into a folder: seed.py TARGET FOLDER"""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().parents[1] / "unit" / "decode" / "cases"
NOW = 1772359200  # The time in decoders.cpp.

TEXTS = {
    "duration": ["250ms", "90", "1h30m", "1.5 Hours", "7d", "365000 days", "2 weeks"],
    "firmware_delta": [
        '{"a":-12,"b":1.5e3,"c":true,"d":"\\u00e9\\ud83d\\ude00\\n","e":[1,{"f":"]"}]}',
        '{ "pid" : {"kp":9223372036854775807, "x":{}}, "g":null }',
    ],
    "firmware_session": [
        "\x07\x20\x02\x00\x00" '\x30\x1a\x00\x11devices/g/a/delta{"a":1}',
        "\x00\x20\x02\x00\x05",
    ],
    "snapshot_row": [
        'g/a\n1000\n["a","b","c"]\n[1.5,"x",["[1]"]]\n[0,{"date":1772359200000},{"learnt":-5}]\n'
        '{"heard":-1,"idle":0,"offline":"bridge","bridge":"g//b","held":true,"notes":{"k":"v"}}',
        'g/b\n-7\n["a"]\n[true]\n-20\n{"s":0,"g":[1,2,3,4],"status":"silent","told":"online",'
        '"first":0,"ttl":241,"replays":[9],"ttls":[3],"ended":[1],"asleep":true,"fault":true}',
    ],
    "size": ["64MiB", "64 mb", "1.5g", "512 KiB", "9007199254740992"],
    "templates": [
        "{{ (value_json.a['b'][-1] | float(0) / 10) | round(1, 'half') }}\n" '{"a":{"b":["2"]}}',
        "{% set m = {0: 'a', none: [1]} %}{{ m.get(value | int(base=16), m) | tojson }}\n0x1F",
        "{%- if value is not number and 'a' in value %}{{ 7 // 2 % 3 }}{% else %}{% endif %}\na",
        "{{ value.split(',') | join('\\u00e9') | replace('a', 'b') | truncate(9) ~ -1e3 }}\na,b",
    ],
    "timestamp": ["2026-03-01T10:00:00Z", "2024-02-29 23:59:60.123456789-0530", "1772359200.25"],
}


def time_text(placeholder: re.Match[str]) -> str:
    seconds = NOW - int(placeholder[2])
    if placeholder[1] == "iso":
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
    return str(seconds * 1000 if placeholder[1] == "ms" else seconds)


def encode(message: dict[str, Any]) -> bytes:
    """The form that decoders.cpp reads."""
    head: str = ("R" if message.get("before_start") else "L") + message["topic"] + "\n"
    text = re.sub(r"\{\{(iso|s|ms)-(\d+)\}\}", time_text, message.get("payload", ""))
    return (head + text).encode() + bytes.fromhex(message.get("payload_hex", "")) + b"\x1e\x1e"


def inputs(target: str) -> Iterator[bytes]:
    if target != "decoders":
        yield from (text.encode() for text in TEXTS[target])
        return
    for file in sorted(CASES.glob("*.jsonl")):
        for line in file.read_bytes().splitlines():
            steps = json.loads(line)["messages"]
            yield b"".join(encode(step) for step in steps if "topic" in step)


def main(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs(target)):
        (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
