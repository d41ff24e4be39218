"""What each picture shows, free of matplotlib. `baitprey.plots` makes figures of them."""
