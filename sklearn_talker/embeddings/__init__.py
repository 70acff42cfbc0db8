"""Transformers that give one row for each utterance."""
