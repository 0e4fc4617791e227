"""Starting a project from a user's files."""
