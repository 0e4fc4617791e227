"""What people read: the Data Health page and the note for the sender."""
