"""What is done with scores: hits, evaluation, complexes, gene sets, exports and checks."""
