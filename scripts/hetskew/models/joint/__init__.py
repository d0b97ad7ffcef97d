"""The joint model of several datasets (iASeq)."""
