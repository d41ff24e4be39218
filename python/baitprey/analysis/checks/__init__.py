"""Whether an experiment can be trusted: its runs, their labels, and controls scored as a bait."""
