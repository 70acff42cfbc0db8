"""The experiments that papers.py runs. Each yields (name, header, rows) tables."""
