"""From alignments to allele observations, and from those to counts."""
