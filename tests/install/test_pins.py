"""The imports, pyproject.toml, constraints.txt and the conda environment agree."""

import ast
import sys
from importlib.metadata import packages_distributions

import yaml
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from install.venvs import PROJECT, specifiers
from shared_data import ROOT

RANGES = specifiers(PROJECT["dependencies"])
ONLY_BESIDE_SNAKEMAKE = "snakemake", "platformdirs"
PINS = specifiers((ROOT / "constraints.txt").read_text().splitlines())


def imported_modules():
    for path in (ROOT / "scripts").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


def test_the_dependencies_are_what_the_code_imports():
    modules = set(imported_modules()) - sys.stdlib_module_names - {"hetskew"}
    providers = packages_distributions()
    assert {canonicalize_name(providers[module][0]) for module in modules} == set(RANGES)


def test_each_pin_is_in_its_range():
    for name, bounds in (RANGES | specifiers(PROJECT["optional-dependencies"]["cluster"])).items():
        (pin,) = PINS[name]
        assert pin.version in bounds, name


def test_the_conda_environment_holds_the_dependencies_at_their_pins():
    environment = yaml.safe_load((ROOT / "envs/hetskew.yaml").read_text())
    expected = {name: PINS[name] for name in RANGES if not name.startswith(ONLY_BESIDE_SNAKEMAKE)}
    assert specifiers(environment["dependencies"][-1]["pip"]) == expected


def test_the_pythons_allowed_are_those_that_the_manual_and_conda_name():
    allowed = SpecifierSet(PROJECT["requires-python"])
    pythons = [f"3.{minor}" for minor in range(8, 30) if f"3.{minor}" in allowed]
    assert f"Python {pythons[0]} to {pythons[-1]}" in (ROOT / "docs/install.md").read_text()
    environment = yaml.safe_load((ROOT / "envs/hetskew.yaml").read_text())
    assert environment["dependencies"][0].removeprefix("python=") in pythons
