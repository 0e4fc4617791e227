"""The parts of Airlock that SQL does badly: files, scaffolding, experiments and reports."""

__version__ = "0.2.0"
