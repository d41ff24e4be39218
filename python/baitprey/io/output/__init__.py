"""The one writer, and the formats on it."""
