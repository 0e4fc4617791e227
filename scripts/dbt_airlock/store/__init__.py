"""Where all that must outlive a run is kept: a folder or a bucket."""
