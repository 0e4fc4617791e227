"""Seeded generators of the examples' made-up data. Run `python -m samples` in scripts/."""
