"""The protocols of accuracy.py."""
