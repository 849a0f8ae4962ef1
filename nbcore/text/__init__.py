"""Tokenization and vectorization of messages."""
