"""Covers, which are clusterings whose clusters may overlap, and their scores."""
