"""The one gate through which input becomes typed columns."""
