"""The pytest fixtures. A folder's conftest.py imports them."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from .broker import Broker
from .gateway import Gateway, Readiness
from .mqtt import MqttClient


@pytest.fixture
def start_broker(tmp_path: Path) -> Iterator[Callable[..., Broker]]:
    """`start_broker(settings="", anonymous=True)`"""
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:

        def start(settings: str = "", anonymous: bool = True) -> Broker:
            started = Broker(tmp_path / f"broker{next(numbers)}", settings, anonymous)
            cleanup.callback(started.stop)
            return started.start()

        yield start


@pytest.fixture
def broker(start_broker: Callable[..., Broker]) -> Broker:
    return start_broker()


@pytest.fixture
def start_gateway(tmp_path: Path, broker: Broker) -> Iterator[Callable[..., Gateway]]:
    """`start_gateway(config="", wait="healthy", broker=broker, env=, args=, token=, wrapper=)`"""
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:

        def start(config: str = "", wait: Readiness = "healthy", **options: Any) -> Gateway:
            options.setdefault("broker", broker)
            started = Gateway(tmp_path / f"gateway{next(numbers)}", config=config, **options)
            # pytest shows what was printed only if the test failed.
            cleanup.callback(lambda: print(started.log()))
            cleanup.callback(started.close)
            return started.start(wait)

        yield start


@pytest.fixture
def gateway(start_gateway: Callable[..., Gateway]) -> Gateway:
    """A healthy gateway with the default settings, on `broker`."""
    return start_gateway()


@pytest.fixture
def connect(broker: Broker) -> Iterator[Callable[..., MqttClient]]:
    """`connect(port=broker.port, client_id=, will=, username=, password=)`"""
    with contextlib.ExitStack() as cleanup:

        def start(port: int = broker.port, **options: Any) -> MqttClient:
            return cleanup.enter_context(MqttClient(port, **options))

        yield start


@pytest.fixture
def mqtt(connect: Callable[..., MqttClient]) -> MqttClient:
    """A client of `broker`."""
    return connect()
