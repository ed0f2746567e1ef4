"""Stored runs, and the threads that execute them."""
