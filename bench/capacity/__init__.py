"""How much real data fits in memory, how often it misses, and what that costs."""
