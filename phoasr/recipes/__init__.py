"""Recipes: short YAML files that say which steps run, with which settings, on which sources."""

from phoasr.recipes.loading import DEFAULT_RECIPE, load_recipe, parse_assignments, recipe_names
from phoasr.recipes.recipe import BuildSettings, Recipe

__all__ = ["DEFAULT_RECIPE", "BuildSettings", "Recipe", "load_recipe", "parse_assignments", "recipe_names"]
