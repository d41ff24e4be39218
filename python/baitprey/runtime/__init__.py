"""Errors, progress, memory, workers and the wording of messages. Knows nothing of proteins."""
