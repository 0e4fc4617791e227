"""Taking someone's rows out of everything that Airlock keeps."""
