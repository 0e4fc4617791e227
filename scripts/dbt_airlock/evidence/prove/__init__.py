"""Mutation testing for rules: damage the data, and see that each rule returns the damage."""
