"""The protocol for learnt rules: learn on a feed's first 60%, then count false alarms and caught faults."""
