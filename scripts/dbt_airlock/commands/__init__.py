"""One module a command: its help text, `add_arguments` and `run`, which returns the exit code."""
