"""Dataset cards and model cards, from Jinja templates."""
