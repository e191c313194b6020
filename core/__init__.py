"""Rows, audio, text rules, models and metrics: what every other part builds on."""
