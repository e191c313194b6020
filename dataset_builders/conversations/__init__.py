"""Conversations that never happened: scripts, voices for their speakers, and the simulation of turn-taking."""
