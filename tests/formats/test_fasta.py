import gzip

import pandas as pd
import pysam
import pytest

from hetskew.coordinates import sort_sites
from hetskew.errors import InputError
from hetskew.formats.fasta import check_fasta, index_reference, open_reference, reference_bases

CLEAN = b">chr1 first\nACGTA\nCCGGT\nTA\n>chrM\nGATNA\nC\n"
AS_SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "soft-masked": CLEAN.replace(b"CCGGT", b"ccggt"),
    "no final newline": CLEAN.rstrip(),
    "blank lines": CLEAN.replace(b"\n>", b"\n\n>") + b"\n",
}


def write(folder, text, form):
    folder.mkdir()
    path = folder / "my genome.fa"
    if form == "bgzf":
        with pysam.BGZFile(str(path), "wb") as packed:
            packed.write(text)
    else:
        path.write_bytes(gzip.compress(text) if form == "gzip" else text)
    return path


@pytest.mark.parametrize("form", ["plain", "gzip", "bgzf"])
@pytest.mark.parametrize("name", AS_SAVED)
def test_every_form_gives_the_same_bases_and_is_left_alone(tmp_path, name, form):
    path = write(tmp_path / "user", AS_SAVED[name], form)
    path.chmod(0o444)
    path.parent.chmod(0o555)
    check_fasta(path)
    index_reference(path, tmp_path / "index")
    places = [("1", pos) for pos in range(1, 15)] + [("MT", 1), ("MT", 4), ("MT", 6), ("Z", 1)]
    sites = sort_sites(pd.DataFrame(places, columns=["chrom", "pos"]))
    with open_reference(tmp_path / "index") as genome:
        sites["base"] = reference_bases(genome, sites)
    found = {chrom: "".join(rows["base"]) for chrom, rows in sites.groupby("chrom")}
    assert found == {"1": "ACGTACCGGTTANN", "MT": "GNC", "Z": "N"}
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("form", ["gzip", "bgzf"])
@pytest.mark.parametrize("lost", [28, 40])
def test_a_truncated_genome_is_refused(tmp_path, form, lost):
    path = write(tmp_path / "user", CLEAN, form)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=r"my genome.*truncated"):
        index_reference(path, tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_ragged_lines_are_refused(tmp_path):
    path = write(tmp_path / "user", b">1\nAC\nACGT\nA\n", "plain")
    with pytest.raises(InputError, match="one length"):
        index_reference(path, tmp_path / "index")


def test_a_bom_is_skipped(tmp_path):
    path = write(tmp_path / "user", b"\xef\xbb\xbf" + CLEAN, "plain")
    check_fasta(path)
    index_reference(path, tmp_path / "index")
    with open_reference(tmp_path / "index") as genome:
        assert genome.fetch("chr1") == "ACGTACCGGTTA"


def test_a_study_that_holds_its_genome_can_be_moved(tmp_path, monkeypatch):
    study = tmp_path / "study"
    study.mkdir()
    (study / "genome.fa").write_text(">chr1\nACGT\n")
    monkeypatch.chdir(study)
    index_reference("genome.fa", "intermediate/reference")
    with open_reference(study.rename(tmp_path / "moved") / "intermediate/reference") as genome:
        assert genome.fetch("chr1") == "ACGT"
