"""Writes the schema's copies. Run it at the top of the checkout."""

from dbt_airlock.settings.copies import copies

for path, text in copies().items():
    path.write_text(text, encoding="utf-8", newline="\n")
