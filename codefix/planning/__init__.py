"""A build's plan as text and as a graph. Nothing here asks a model or runs code."""
