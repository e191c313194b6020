"""Judges whether a transcript is what a clip says, and calibrates that judgement on decoys."""
