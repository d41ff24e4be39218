"""What is known already: priors, gold standards and gene sets."""
