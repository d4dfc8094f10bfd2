"""Sends the same commands to redkite and to Redis, and compares what they do."""
