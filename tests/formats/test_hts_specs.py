"""Rare corners of the SAM specification."""

import pytest

from hetskew.errors import InputError
from small_files import Read, by_site, count, write_alignments, write_snps


def test_padding_consumes_no_base(tmp_path):
    reads = write_alignments(tmp_path / "a.sam", [Read("r", 1, "TTGCT", cigar="2M1P1I1P2M")])
    snps = write_snps(tmp_path / "a.vcf", [("chr1", 3, "A", "C")])
    assert by_site(count(reads, snps)) == {("chr1", 3): (0, 1, 0)}


def test_a_quotation_mark_in_a_contig_name_is_explained(tmp_path):
    reads = write_alignments(tmp_path / "a.sam", [Read("r", 1, "A", chrom='x"')], {'x"': 9})
    with pytest.raises(InputError, match="quotation mark"):
        count(reads, write_snps(tmp_path / "a.vcf", [('x"', 1, "A", "C")]))


def test_a_file_of_no_bytes_is_called_empty(tmp_path):
    (tmp_path / "a.sam").touch()
    with pytest.raises(InputError, match="is empty"):
        count(tmp_path / "a.sam", write_snps(tmp_path / "a.vcf", [("chr1", 1, "A", "C")]))
