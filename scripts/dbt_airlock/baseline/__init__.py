"""The seeds that Airlock writes for git: baselines and waivers."""
