"""Seed molecules, and the samplers that turn them into training geometries."""
