"""Building features again from what was known at some moment, to find those that used the future."""
