"""What was found, in words: one finding, one table of sentences, one state of a dataset, and the verdict."""
