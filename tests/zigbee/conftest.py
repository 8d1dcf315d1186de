from support.fixtures import broker, connect, start_broker, start_gateway  # noqa: F401
