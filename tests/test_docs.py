"""The manual agrees with the product."""

import re

import pytest
import yaml

from hetskew.study.schema import properties
from shared_data import ROOT

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def table_rows(heading):
    text = (ROOT / "config" / "README.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return {key: rest.strip(" `") for key, rest in re.findall(r"^\| `(\w+)` \|([^|]*)", text, re.M)}


def test_every_setting_is_listed_with_its_default():
    shown = {
        key: yaml.safe_load(x) if x != "none" else None for key, x in table_rows("Settings").items()
    }
    assert shown == {key: rules.get("default") for key, rules in properties("config").items()}


def test_every_column_of_the_sheet_is_listed():
    assert list(table_rows("Sample sheet")) == list(properties("samples"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_example_finds_its_planted_sites(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.S)
    exec(code, {})
    calls = re.findall(r"(\d+) calls", capsys.readouterr().out)
    assert len(calls) == 2
    assert all(100 <= int(count) <= 110 for count in calls)
