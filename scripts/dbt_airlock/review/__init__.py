"""What a change does to the rules and to the data."""
