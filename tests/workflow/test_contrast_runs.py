"""Contrasts through the real workflow."""

import numpy as np
import pandas as pd
import pytest

from running import hetskew, read, run_study
from tiny_study import jobs_in


@pytest.mark.slow
def test_editing_a_contrast_reruns_it_alone(tmp_path):
    rng, pos = np.random.default_rng(1), 1000 * np.arange(1, 201)
    for name, skewed in (("drug", 0.9), ("none", 0.5)):
        ref = rng.binomial(100, np.where(pos <= 10_000, skewed, 0.5))
        counts = pd.DataFrame({"chrom": "1", "pos": pos, "ref_count": ref, "alt_count": 100 - ref})
        counts.to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
    (tmp_path / "peaks.bed").write_text("1\t0\t2500\tskewed\n1\t50000\t52500\teven\n")
    rows = [
        {"sample": "drug", "counts": "drug.tsv"},
        {"sample": "none", "counts": "none.tsv", "regions": "peaks.bed"},
    ]
    tables = [f"results/individual/contrasts/my drug.{x}.tsv.gz" for x in ("sites", "regions")]
    run_study(tmp_path, rows, *tables, contrasts=[{"name": "my drug", "a": "drug", "b": "none"}])
    sites, regions = (read(tmp_path / table) for table in tables)
    assert sites.loc[sites["significant"], "pos"].tolist() == pos[:10].tolist()
    assert regions["significant"].tolist() == [True, False]
    assert regions["difference"][0] == pytest.approx(0.4, abs=0.1)

    swapped = "contrasts=[{name: my drug, a: none, b: drug}]"
    said = hetskew(tmp_path, "run", *tables, "--cores", 2, "--config", swapped)
    assert jobs_in(said) == {"find_differences": 1, "publish_result": 2} | dict.fromkeys(
        ["record_provenance", "publish_results"], 1
    )
    for before, table in zip((sites, regions), tables, strict=True):
        after = read(tmp_path / table)
        assert after["pval"].tolist() == pytest.approx(before["pval"].tolist(), rel=0.01)
        assert (-after["difference_low"]).tolist() == pytest.approx(
            before["difference_high"].tolist(), abs=1e-3
        )
