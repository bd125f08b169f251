"""Recordings to windows: sources, surveys, examples, splits, preprocessing and the cache."""

from cortally.mlproject.data.inventory import Inventory, take_inventories
from cortally.mlproject.data.loading import load_windows
from cortally.mlproject.data.windows import Split, Windows

__all__ = ["Inventory", "Split", "Windows", "load_windows", "take_inventories"]
