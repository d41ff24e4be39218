"""One module for each method in `baitprey.methods`, and what they share."""
