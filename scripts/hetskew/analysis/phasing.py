"""Phase that is known before any count is weighed: the VCF's, and that of spanning fragments."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from hetskew.analysis.datasets import Replicate
from hetskew.arrays import Bools, Floats, Ints, distinct_rows
from hetskew.coordinates import locate
from hetskew.counting.library import OTHER
from hetskew.filters.sites import PASS

# Two SNPs are linked if this share of the fragments that span both agree on their phase.
_AGREEING = 0.8
_PAIR = ["left", "right"]


class Phase(NamedTuple):
    """One value a site. A block is a set of sites whose phase is known among themselves.

    Attributes:
        block: The site's block, or -1 if it is alone.
        ref_on_hap1: Whether its block's first haplotype has the reference allele.
        from_vcf: Whether that haplotype is the VCF's first. If not, the label is arbitrary.
    """

    block: Ints
    ref_on_hap1: Bools
    from_vcf: Bools


def fragment_links(sites: pd.DataFrame, replicates: Iterable[Replicate]) -> pd.DataFrame:
    """Count the fragments that show like alleles (`cis`) or unlike (`trans`) at two sites.

    `left` and `right` are rows of `sites` that follow each other on a fragment. Which haplotype
    the fragment came from plays no part, so the links say nothing of imbalance.
    """
    contig, votes = sites["chrom"].cat.codes.to_numpy(), []
    for replicate in replicates:
        if (seen := replicate.observations) is None:
            continue
        site = locate(sites, replicate.counts)[seen["site"].to_numpy()]
        fragment, allele = seen["fragment"].to_numpy(), seen["allele"].to_numpy()
        rows = np.flatnonzero((site >= 0) & (allele != OTHER))
        rows = rows[np.lexsort((site[rows], fragment[rows]))]
        a, b = rows[:-1], rows[1:]
        spans = (fragment[a] == fragment[b]) & (contig[site[a]] == contig[site[b]])
        a, b = a[spans], b[spans]
        cis = allele[a] == allele[b]
        votes.append(pd.DataFrame({"left": site[a], "right": site[b], "cis": cis, "trans": ~cis}))
    return _summed(votes)


def _summed(votes: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if not votes:
        return pd.DataFrame(np.zeros((0, 4), np.int64), columns=[*_PAIR, "cis", "trans"])
    return pd.concat(v.astype(np.int64) for v in votes).groupby(_PAIR).sum().reset_index()


def with_linked_phase(sites: pd.DataFrame, replicates: Iterable[Replicate]) -> pd.DataFrame:
    """Add the fields of `Phase` to an individual's sites, by the fragments of all its libraries."""
    passes = (sites["filter"] == PASS).to_numpy()
    passing = sites.loc[passes, ["chrom", "pos", "GT", "phase_set"]]
    phase = linked_phase(passing, fragment_links(passing, replicates))
    columns = {}
    for name, linked, unlinked in zip(Phase._fields, phase, (-1, True, False), strict=True):
        columns[name] = np.full(len(sites), unlinked, linked.dtype)
        columns[name][passes] = linked
    return sites.assign(**columns)


def chosen_phase(sites: pd.DataFrame, phase: str) -> pd.DataFrame:
    """Give the sites a numbered `phase_set`: all that is known ("auto"), the "vcf"'s, or none."""
    if phase == "ignore":
        return sites.assign(phase_set=-1, ref_on_hap1=True, from_vcf=False)
    if phase == "vcf":
        return sites.assign(**vcf_phase(sites)._asdict()).pipe(chosen_phase, "auto")
    return sites.assign(phase_set=sites["block"])


def vcf_phase(sites: pd.DataFrame) -> Phase:
    """The phase that the genotypes state."""
    phased = (sites["GT"] != "0/1").to_numpy()
    block = np.where(phased, sites["phase_set"].cat.codes.to_numpy(), -1)
    return Phase(block, (sites["GT"] != "1|0").to_numpy(), phased)


def linked_phase(sites: pd.DataFrame, votes: pd.DataFrame) -> Phase:
    """Join unphased sites to each other and to the VCF's phase sets, by the best-attested links.

    The VCF's phase is never changed, and two of its sets are never joined.
    """
    if votes.empty:
        return vcf_phase(sites)
    count, (phase_set, ref_on_hap1, phased) = len(sites), vcf_phase(sites)
    # A node is a phase set or an unphased site. Nodes are numbered in the order of their sites.
    alone = np.where(phased, -1, np.arange(count))
    examples, node = distinct_rows(sites["chrom"].cat.codes.to_numpy(), phase_set, alone)

    left, right = votes["left"].to_numpy(), votes["right"].to_numpy()
    alike = ref_on_hap1[left] == ref_on_hap1[right]
    between_nodes = {
        "left": np.minimum(node[left], node[right]),
        "right": np.maximum(node[left], node[right]),
        "cis": np.where(alike, votes["cis"], votes["trans"]),
        "trans": np.where(alike, votes["trans"], votes["cis"]),
    }
    votes = _summed([pd.DataFrame(between_nodes)[~(phased[left] & phased[right])]])
    block, flipped = _oriented_forest(votes, phased[examples])
    block = block[node]
    from_vcf = np.isin(block, block[phased])
    joined = from_vcf | (np.bincount(block)[block] > 1)
    return Phase(np.where(joined, block, -1), ref_on_hap1 ^ flipped[node], from_vcf)


def _oriented_forest(votes: pd.DataFrame, is_set: Bools) -> tuple[Ints, Bools]:
    """Give each node's tree, and whether it is flipped from the tree's phase set or first node."""
    nodes, sets = len(is_set), np.flatnonzero(is_set)
    lead = (votes["cis"] - votes["trans"]).abs()
    sure = lead >= (2 * _AGREEING - 1 - 1e-9) * (votes["cis"] + votes["trans"])
    votes, lead = votes[sure], lead[sure]
    # A root holds all the phase sets at the least cost, so that no tree gets two of them.
    cost = np.append(1 + 1 / lead, np.ones(len(sets)))
    ends = np.append(votes["left"], sets), np.append(votes["right"], np.full(len(sets), nodes))
    tree = csgraph.minimum_spanning_tree(_graph(cost, ends, nodes + 1)).tocoo()
    edges = {"left": np.minimum(tree.row, tree.col), "right": np.maximum(tree.row, tree.col)}
    votes = votes.merge(pd.DataFrame(edges))

    # Each node has two haplotypes, and each link joins them two and two.
    left, right = 2 * votes["left"].to_numpy(), 2 * votes["right"].to_numpy()
    right = right + (votes["trans"] > votes["cis"]).to_numpy()
    ends = np.append(left, left ^ 1), np.append(right, right ^ 1)
    graph = _graph(np.ones(2 * len(votes)), ends, 2 * nodes)
    first, second = csgraph.connected_components(graph, directed=False)[1].reshape(-1, 2).T
    order = np.argsort(~is_set, kind="stable")
    _, leader, block = np.unique(
        np.minimum(first, second)[order], return_index=True, return_inverse=True
    )
    block = block[np.argsort(order)]
    return block, first != first[order[leader]][block]


def _graph(weights: Floats, ends: tuple[Ints, Ints], nodes: int) -> coo_array:
    """SciPy 1.16's graph routines take only 32-bit indices."""
    return coo_array((weights, np.array(ends, dtype=np.int32)), shape=(nodes, nodes))
