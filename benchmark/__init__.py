"""Airlock beside its peers, as whole processes. Run `python -m benchmark --help` in the project's folder."""
