"""How the columns of two files differ."""
