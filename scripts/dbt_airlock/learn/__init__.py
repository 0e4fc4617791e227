"""Learning rules from a feed's history. What is learnt is judged by SQL alone."""

FEWEST_BATCHES = 8
