"""Running a feed: how it stands, telling people, and the decisions that they take."""
