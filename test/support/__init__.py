"""Shared test code: fixtures, generators and oracles."""
