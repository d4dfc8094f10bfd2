"""`make bench`: redkite beside Redis and Valkey. docs/performance.md gives the method."""
