"""Recognisers and aligners. Each loads on first use and runs on the best device."""
