"""Time the models on seeded counts: python benchmarks/models.py"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import hetskew
from hetskew.simulation.joint import simulate_scenario


@contextmanager
def timed(work: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{time.process_time() - start:6.1f} s of CPU  {work}")


def main() -> None:
    rng = np.random.default_rng(1)
    depth = 10 + rng.negative_binomial(2, 0.06, 1_000_000)
    ref = rng.binomial(depth, rng.beta(50, 50, len(depth)))
    with timed("a null and tests for a million sites"):
        null = hetskew.fit_null(ref, depth - ref)
        hetskew.site_tests(ref, depth - ref, null)
    region = np.repeat(np.arange(100_000), rng.integers(1, 9, 100_000))
    with timed("100,000 unphased regions of 1 to 8 SNPs"):
        hetskew.region_tests(region, ref[: len(region)], (depth - ref)[: len(region)], null)
    study = simulate_scenario(2, seed=1)
    with timed("the joint model at the iASeq paper's size, K = 1 to 10"):
        likelihoods = hetskew.published_likelihoods(study.ref_count, study.alt_count, study.dataset)
        hetskew.select_fit(hetskew.fit_classes(likelihoods, k) for k in range(1, 11))


if __name__ == "__main__":
    main()
