"""Draws reports for people. A view knows nothing but the report."""
