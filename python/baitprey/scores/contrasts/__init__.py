"""What changes between conditions, or between two baits."""
