"""The Python side of the pair engine, which all scores of protein pairs share."""
