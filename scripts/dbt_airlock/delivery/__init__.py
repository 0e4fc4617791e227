"""Writing and checking deliveries."""
