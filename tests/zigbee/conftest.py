from support.fixtures import broker, connect, mqtt, start_broker, start_gateway  # noqa: F401
