"""Contracts in the Open Data Contract Standard: written from a project, and read into a new feed."""
