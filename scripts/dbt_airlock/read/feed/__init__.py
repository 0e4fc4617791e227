"""A seed's files seen together and over time: their order, their copies, and what is new."""
