"""What scripts/speedup and scripts/forecast share."""
