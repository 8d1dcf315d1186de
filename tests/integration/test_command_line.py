"""The configuration as the program reads it: the file, variables and flags."""

import re

import pytest
from support import ROOT, run, wait_for


def summary(*args, **options):
    result = run("check", *args, **options)
    assert result.returncode == 0, result.stderr
    return dict(line.split(maxsplit=1) for line in result.stdout.splitlines()[1:])


def refusal(*args, **options):
    result = run(*args, **options)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    return result.stderr


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    file = tmp_path / "e.toml"
    file.write_text('[store]\nmax_memory = "1MiB"\n')
    env = {"EDGESTATE_CONFIG": str(file), "EDGESTATE_MAX_MEMORY": ""}
    assert summary(env=env)["store"] == "at most 1MiB"
    env["EDGESTATE_MAX_MEMORY"] = "2MiB"
    assert summary(env=env)["store"] == "at most 2MiB"
    assert summary("--max-memory", "3MiB", env=env)["store"] == "at most 3MiB"


@pytest.mark.parametrize("command", [["check"], []])
def test_a_bad_file_gives_one_line_and_exit_code_2(tmp_path, command):
    file = tmp_path / "e.toml"
    file.write_text("[store]\nmax_memroy = 1\n")
    assert refusal(*command, "--config", file) == (
        f'edgestate: {file}:2: unknown key "max_memroy" in store; did you mean "max_memory"?\n'
    )


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    assert "none.toml: No such file" in refusal("check", "--config", tmp_path / "none.toml")
    assert "Is a directory" in refusal("check", "--config", tmp_path)
    (tmp_path / "big.toml").write_text("#" * 5_000_000)
    assert "larger than 4MiB" in refusal("check", "--config", tmp_path / "big.toml")


def test_mistakes_on_the_command_line_name_their_cause():
    assert "did you mean --broker?" in refusal("check", "--brokr", "pi")
    assert "did you mean check?" in refusal("chekc")
    assert "put check first" in refusal("--max-memory", "1MiB", "check")
    assert "--max-memory: " in refusal("check", "--max-memory", "lots")
    assert "EDGESTATE_LOG_LEVEL: " in refusal("check", env={"EDGESTATE_LOG_LEVEL": "loud"})
    assert "--anonymous read" in refusal("check", "--listen", "0.0.0.0:8470")


def test_help_and_version():
    assert "--max-memory SIZE" in run("--help").stdout
    assert re.fullmatch(r"edgestate \d+\.\d+\.\d+\n", run("--version").stdout)


def test_the_shipped_examples_are_valid(tmp_path):
    assert "group" in summary("--config", ROOT / "config" / "demo.toml")
    annotated = (ROOT / "config" / "edgestate.toml").read_text()
    examples = annotated[annotated.index("# [[source]]"):]
    file = tmp_path / "examples.toml"
    file.write_text(re.sub(r"(?m)^# (\[\[|\w+ = )", r"\1", examples))
    assert summary("--config", file)["group"].startswith("freezers, ttl 5m")


def test_a_token_file_saved_on_windows_works(tmp_path, start_gateway):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    gateway = start_gateway('[http]\ntoken_file = "../token"\n')
    assert gateway.request("GET", "/api/v1/stats").status == 401
    gateway.token = "s3cret"
    assert gateway.request("GET", "/api/v1/stats").status == 200
    assert "s3cret" not in gateway.log() + run("check", "--config", gateway.config_path).stdout


def failure_to_start(gateway):
    assert gateway.wait_exit() == 1
    (line,) = gateway.log().splitlines()
    return line


def test_a_port_in_use_gives_one_line_with_the_fix(start_gateway):
    address = f"127.0.0.1:{start_gateway().port}"
    line = failure_to_start(start_gateway(args=["--listen", address], wait=None))
    assert f"{address}: Address already in use" in line
    assert "--listen" in line


def test_an_unwritable_database_gives_one_line_with_the_fix(start_gateway, tmp_path):
    # A file in the place of a folder stops even root.
    (tmp_path / "file").touch()
    for path in (tmp_path / "file" / "e.db", tmp_path):
        line = failure_to_start(start_gateway(args=["--db", path], wait=None))
        assert str(path) in line
        assert "--db" in line


def test_a_refused_login_gives_one_line_with_the_fix(start_broker, start_gateway):
    broker = start_broker(anonymous=False)
    login = {"EDGESTATE_MQTT_USERNAME": "me", "EDGESTATE_MQTT_PASSWORD": "s3cret"}
    gateway = start_gateway(broker=broker, env=login, wait="listening")
    wait_for(lambda: broker.log().count("not authori") >= 3, "three attempts")
    (line,) = [line for line in gateway.log().splitlines() if " info: " not in line]
    assert broker.url in line and "password" in line
    assert "s3cret" not in gateway.log()
