"""What the Python tests and tools share: servers to start and a client to talk to them."""
