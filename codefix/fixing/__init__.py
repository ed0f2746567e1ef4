"""What fixing a file needs besides a model: its cases, and keeping a reply close to the original."""
