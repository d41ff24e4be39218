"""The data: a study with its design and proteins, groups of proteins, and result tables."""
