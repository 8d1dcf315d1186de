"""examples/embedding, built in both of the ways in which another project gets the library."""

import shutil
import subprocess

from support import ROOT


def check_example(folder, *options):
    source = shutil.copytree(ROOT / "examples" / "embedding", folder / "source")
    build = folder / "build"
    subprocess.run(["cmake", "-S", source, "-B", build, "-G", "Ninja", *options], check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", "2"], check=True)

    def record(*args):
        return subprocess.check_output([build / "logbook", folder / "log.db", *args], text=True)

    assert record("barn/pump", "rpm", "900.5") == "barn/pump rpm 900.5 fresh\n"
    assert record("barn/tank", "level", "0.25") == (
        "barn/pump rpm 900.5 fresh\nbarn/tank level 0.25 fresh\n"
    )


def test_find_package_finds_an_installed_library_that_was_moved(tmp_path):
    install = ["cmake", "--install", ROOT / "build", "--component", "library"]
    subprocess.run([*install, "--prefix", tmp_path / "installed"], check=True)
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    check_example(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content_builds_the_library_without_the_gateways_dependencies(tmp_path):
    commit = subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True).strip()
    absent = ("Boost", "PahoMqttCpp", "spdlog", "CLI11", "tomlplusplus")
    check_example(
        tmp_path,
        f"-DEDGESTATE_GIT_URL={ROOT.as_uri()}",
        f"-DEDGESTATE_GIT_TAG={commit}",
        *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in absent),
    )
