import pandas as pd
import pytest

from hetskew.coordinates import sort_sites
from hetskew.errors import InputError
from hetskew.filters.sites import check_ref, inside
from hetskew.formats.fasta import index_reference, open_reference

GENOME = "ACGT" * 10


def marked(folder, rows):
    (folder / "g.fa").write_text(f">chr1\n{GENOME}N\n")
    index_reference(folder / "g.fa", folder / "index")
    sites = sort_sites(pd.DataFrame(rows, columns=["chrom", "pos", "ref"]))
    with open_reference(folder / "index") as genome:
        reasons = check_ref(sites, "calls.vcf", genome, "g.fa")
    return {reason: sites["pos"][failed].tolist() for reason, failed in reasons.items()}


def test_a_stray_ref_is_marked(tmp_path):
    rows = [("1", pos + 1, base) for pos, base in enumerate(GENOME[:30])]
    rows += [("1", 33, "T"), ("1", 34, "."), ("1", 41, "A"), ("1", 99, "A"), ("2", 1, "A")]
    assert marked(tmp_path, rows) == {"not_in_reference": [41, 99, 1], "ref_mismatch": [33]}


@pytest.mark.parametrize(("chrom", "shift"), [("1", 1), ("scaffold", 0)])
def test_another_build_names_both_files(tmp_path, chrom, shift):
    rows = [(chrom, pos + 1 + shift, base) for pos, base in enumerate(GENOME[:30])]
    with pytest.raises(InputError, match=r"calls\.vcf and g\.fa.*different genome builds"):
        marked(tmp_path, rows)


@pytest.mark.parametrize("ours", [("1", "MT"), ("chr1", "chrM")])
@pytest.mark.parametrize("theirs", [("1", "MT"), ("chr1", "chrM")])
def test_a_blacklist_is_half_open_in_any_spelling(ours, theirs):
    places = [(chrom, pos) for chrom in ours for pos in (10, 11, 20, 21)]
    sites = sort_sites(pd.DataFrame(places, columns=["chrom", "pos"]))
    rows = [(theirs[1], 20, 21), (theirs[0], 10, 20), (theirs[0], 10, 12), ("other", 0, 99)]
    intervals = pd.DataFrame(rows, columns=["chrom", "start", "end"]).astype({"chrom": "category"})
    found = sites[inside(sites, intervals)].values.tolist()
    assert sorted(found) == [[ours[0], 11], [ours[0], 20], [ours[1], 21]]
