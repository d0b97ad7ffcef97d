"""Mapping bias: whether reads of both alleles would be placed alike."""
