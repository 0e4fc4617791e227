"""Drafting a project and its contracts, and the Open Data Contract Standard."""
