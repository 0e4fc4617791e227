"""From export files to typed rows, with the raw text of whatever does not parse."""
