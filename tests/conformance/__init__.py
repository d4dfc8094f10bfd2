"""Runs the Tcl test suite of Redis against redkite."""
