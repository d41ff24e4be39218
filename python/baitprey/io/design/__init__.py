"""Design sheets: reading them, matching their runs, and drafting them."""
