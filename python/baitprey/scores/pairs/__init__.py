"""The scores of any two proteins, a module for each method."""
