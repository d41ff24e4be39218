"""The scores of a bait with each of its preys, a module for each method."""
