"""What is done with scores: evaluation, complexes and checks of quality."""
