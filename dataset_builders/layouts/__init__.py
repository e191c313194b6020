"""One reader for each way that corpora are laid out."""
