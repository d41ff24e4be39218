"""An analysis as its user meets it: in Python, as one page, and as a supplement."""
