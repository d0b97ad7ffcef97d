"""A checked study: its settings, and its libraries by individual and dataset."""

from collections.abc import Mapping, Sequence
from typing import Any

from hetskew.errors import AnyPath, Problems, listing
from hetskew.study import grouping, headers
from hetskew.study.config import read_config, resolve_config
from hetskew.study.sheet import Library, read_sheet


class Study:
    """Everything is held in order of name, so the order of the sheet's rows changes nothing."""

    def __init__(self, config: dict[str, Any], libraries: list[Library], is_demo: bool) -> None:
        self.config, self.is_demo = config, is_demo
        ordered = sorted(libraries, key=lambda row: (row.folder, row.dataset, row.sample))
        self.samples = {library.sample: library for library in ordered}
        self.individuals = grouping.group_by(ordered, lambda library: library.folder)
        self.datasets = {
            individual: grouping.group_by(group, lambda library: library.dataset)
            for individual, group in self.individuals.items()
        }
        self.classes = list(range(config["min_classes"], config["max_classes"] + 1))

    def settings(self, *keys: str) -> dict[str, Any]:
        return {key: self.config[key] for key in keys}

    def has_regions(self, individual: str, dataset: str) -> bool:
        return any(row.regions or row.names_regions for row in self.datasets[individual][dataset])


def load_study(
    given: Mapping[str, Any],
    config_files: Sequence[AnyPath] = (),
    *,
    thorough: bool = True,
    as_module: bool = False,
) -> Study:
    """Check the config, the sheet and the inputs' headers, and raise every problem at once.

    A cluster job passes `thorough=False`, and reads only the headers that shape the workflow.
    """
    problems = Problems()
    # A module's config files are the enclosing workflow's.
    config_files = () if as_module else config_files
    for path in config_files if thorough else ():
        with problems.noted():
            read_config(path)
    where = listing(config_files) if config_files else "the config"
    is_whole = as_module or (bool(config_files) and "samples" in given)
    config, is_demo = resolve_config(given, where, problems, is_whole=is_whole)
    libraries: list[Library] = []
    if config["samples"]:
        with problems.noted():
            headers.check_present(config["samples"], "the setting `samples`")
            libraries = read_sheet(config["samples"], problems)
    grouping.assign_variants(libraries, config["variants"], problems)
    # The demo's files are made by a rule, so they need not exist yet.
    variants = {} if is_demo else headers.variant_headers(libraries, config, problems)
    samples = {path: header.samples for path, header in variants.items()}
    grouping.assign_individuals(libraries, samples, problems)
    grouping.assign_regions(libraries, config["regions"], problems)
    grouping.check_distinct(libraries, problems)
    headers.note_table_regions(libraries, problems)
    if thorough and not is_demo:
        headers.check_other_inputs(libraries, config, variants, problems)
    problems.raise_any()
    return Study(config, libraries, is_demo)
