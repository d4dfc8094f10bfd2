"""The differential fuzzer: random commands from the command table, compared with Redis."""
