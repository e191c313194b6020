"""One module per command, each a thin call of a public function."""
