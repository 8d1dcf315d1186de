from support.fixtures import (  # noqa: F401
    broker,
    connect,
    gateway,
    mqtt,
    start_broker,
    start_gateway,
)
from support.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401

# Between them: every decoder, the store, the snapshot in both directions, and HTTP writes.
_REPRESENTATIVE = {"test_desired.py", "test_export.py", "test_mqtt_messages.py", "test_presets.py"}


def pytest_itemcollected(item):
    if item.path.name in _REPRESENTATIVE:
        item.add_marker("portability")
