"""From cells to measurements: a description of each upstream program's table."""
