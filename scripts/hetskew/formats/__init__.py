"""Readers and writers: each file format is handled in one module."""
