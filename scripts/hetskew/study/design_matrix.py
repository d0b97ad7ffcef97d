"""A design's matrix, built from the sheet's columns and checked before any job."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, model_matrix

from hetskew.analysis.pairing import Design, is_paired, numbered, paired_rank, rank, scaled, within
from hetskew.arrays import Bools, Floats
from hetskew.errors import InputError, listing
from hetskew.ordering import natural_key
from hetskew.study.formula import Variable, rewritten
from hetskew.study.schema import NOTHING
from hetskew.study.sheet import Library

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")
_MISSING = {"", "na", "n/a", "#n/a", "nan"}
_NAMES = ("sample", "dataset", "individual")
# A term is its placeholders. The intercept has none.
_Term = tuple[str, ...]


def _cells(library: Library) -> dict[str, str]:
    settled = (*_NAMES, "sex", *(("mother", "father") if library.mother else ()))
    return library.notes | {column: getattr(library, column) for column in settled}


def _values(variable: Variable, cells: pd.Series, where: str) -> pd.Series:
    """Numbers, or categories in natural order. `cells` is indexed by sample."""
    column = variable.column
    is_number = cells.map(_NUMBER.fullmatch).notna()
    is_blank = cells.str.lower().isin(NOTHING | _MISSING)
    may_be_trend = not variable.is_forced and column not in ("sample", "individual")
    is_trend = may_be_trend and is_number.any() and (is_number | is_blank).all()
    empty = is_blank if is_trend else cells.str.lower().isin(() if column in _NAMES else _MISSING)
    if empty.any():
        cause = (
            f"column {column} is empty, or has no known value, for {listing(cells.index[empty])}"
        )
        raise InputError(where, cause, "fill it in, or leave those libraries out with `datasets`")
    with_points = cells.str.replace(",", ".").map(_NUMBER.fullmatch).notna()
    if may_be_trend and not is_trend and with_points.all():
        cause = f"column {column} has numbers with commas, such as {cells[~is_number].iloc[0]}"
        raise InputError(where, cause, f"write them as 1500 or 1.5, or use C({column})")
    values = cells.astype(float) if is_number.all() and column not in _NAMES else cells
    if values.nunique() < 2:
        cause = f"column {column} is {cells.iloc[0]} for all the design's libraries"
        raise InputError(where, cause, "take it out of the formula, or add libraries that differ")
    if is_trend:
        return cells.astype(float)
    order = sorted(set(values), key=natural_key if values is cells else None)
    return values.astype(pd.CategoricalDtype(order))


def _factors(term: Any) -> _Term:
    return tuple(factor.expr for factor in term.factors if factor.expr != "1")


class _Builder:
    def __init__(self, setting: Mapping[str, Any], libraries: Sequence[Library], where: str):
        self.where = where
        self.individuals = [row.individual for row in libraries]
        sheet = pd.DataFrame(map(_cells, libraries), [row.sample for row in libraries]).fillna("")
        placeholders: dict[Variable, str] = {}
        self.formula = rewritten(setting["formula"], list(sheet), placeholders, f"{where}, formula")
        self.data = pd.DataFrame(
            {key: _values(one, sheet[one.column], where) for one, key in placeholders.items()}
        )
        test = rewritten(setting["test"], list(sheet), placeholders, f"{where}, test")
        self.columns = {key: variable.column for variable, key in placeholders.items()}
        self.terms = [term for term in map(_factors, Formula(self.formula)) if term]
        self.tested = self._find(test, setting["test"])
        untested = (term for term in self.terms if term != self.tested)
        self.absorbed = next((term for term in untested if self._label(term) == "individual"), None)

    def _label(self, term: _Term) -> str:
        return ":".join(self.columns[key] for key in term)

    def _find(self, test: str, as_given: str) -> _Term:
        """The term that `test` names, in any order and with or without C()."""
        keys = test.split(" : ")
        columns = sorted(self.columns.get(key, "") for key in keys)
        alike = [
            term for term in self.terms if sorted(map(self.columns.__getitem__, term)) == columns
        ]
        if not alike:
            cause = f"test {as_given!r:.60} is unknown: it is not one term of the formula"
            terms = listing(map(self._label, self.terms))
            fix = f"add it to the formula, or test one of its terms: {terms}"
            raise InputError(self.where, cause, fix)
        return next((term for term in alike if set(term) == set(keys)), alike[0])

    def _check_combinations(self, term: _Term) -> None:
        groups = self.data[list(term)].select_dtypes("category")
        present = set(groups.itertuples(index=False, name=None))
        levels = [list(groups[key].cat.categories) for key in groups]
        if levels and len(present) < math.prod(map(len, levels)):
            absent = next(cell for cell in product(*levels) if cell not in present)
            cell = " and ".join(
                f"{self.columns[k]} {v}" for k, v in zip(groups, absent, strict=True)
            )
            cause = f"the term {self._label(term)} has empty cells: no library has {cell}"
            raise InputError(self.where, cause, "add such libraries, or take the term out")

    def _matrix(self, formula: str) -> tuple[Floats, list[_Term], Bools]:
        """Give the columns but for the absorbed, each one's term, and the rows of the absorbed."""
        built = model_matrix(formula, self.data, context={}, na_action="raise", output="sparse")
        term_of = {
            column: _factors(term)
            for term, columns in built.model_spec.term_indices.items()
            for column in columns
        }
        kept = np.array([term_of[column] != self.absorbed for column in range(len(term_of))])
        terms = [term_of[column] for column in np.flatnonzero(kept).tolist()]
        return built[:, kept].toarray().astype(float), terms, built[:, ~kept].getnnz(axis=1) > 0

    def _confounded(self, term: _Term, others: str) -> InputError:
        cause = f"the term {self._label(term)} is confounded with {others}"
        fix = "take one of them out, or add libraries in which one changes and the other does not"
        return InputError(self.where, cause, fix)

    def _check_separable(self, matrix: Floats, terms: Sequence[_Term], own: Bools) -> None:
        """`own` marks the rows of the individuals who have a column in the absorbed term."""
        person = numbered(self.individuals)
        left = np.where(own[:, None], within(person, matrix), matrix)
        if (whole := rank(left)) == len(terms):
            return

        def is_tangled(term: _Term) -> bool:
            if term == self.absorbed:
                return whole < rank(matrix)
            others = np.array([one != term for one in terms])
            return whole - rank(left[:, others]) < max(terms.count(term), 1)

        tangled = list(filter(is_tangled, dict.fromkeys([self.tested, *self.terms])))
        others = listing(map(self._label, tangled[1:])) if tangled[1:] else "the intercept"
        raise self._confounded(tangled[0], others)

    def build(self, formula: str) -> Design:
        for term in self.terms:
            self._check_combinations(term)
        matrix, terms, own = self._matrix(formula)
        tested = np.array([term == self.tested for term in terms])
        person, columns, absorbed = numbered(self.individuals), scaled(matrix), bool(self.absorbed)
        self._check_separable(columns, terms, own)
        with_people, parameters = paired_rank(person, columns), len(terms)
        gained = with_people - paired_rank(person, columns[:, ~tested])
        if gained and () not in terms:
            return self.build(f"{formula} + 1")
        if is_paired(self.individuals, matrix, tested, absorbed):  # Each has an intercept.
            if gained < tested.sum():
                raise self._confounded(self.tested, "the individuals, in some of its levels")
            parameters = with_people
        if len(matrix) <= parameters:
            cause = (
                f"the term {self._label(self.tested)} has no replication: {len(matrix)} libraries "
                f"must fit {parameters} values, which leaves none to show the variance"
            )
            fix = "add replicates, or use fewer terms; `contrasts` can compare two single libraries"
            raise InputError(self.where, cause, fix)
        samples = list(self.data.index)
        return Design(samples, self.individuals, matrix.tolist(), tested.tolist(), absorbed)


def build_design(setting: Mapping[str, Any], libraries: Sequence[Library], where: str) -> Design:
    """Build a design's matrix, and refuse a term that is unknown, confounded or unreplicated."""
    builder = _Builder(setting, libraries, where)
    return builder.build(builder.formula)
