"""Finds the clips in a long recording: its sides, its pauses, and where its text is said."""
