from support.fixtures import (  # noqa: F401
    broker,
    connect,
    gateway,
    mqtt,
    start_broker,
    start_gateway,
)
