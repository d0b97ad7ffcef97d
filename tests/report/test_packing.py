"""What Python packs is what the page's script unpacks."""

import numpy as np
import pandas as pd
import pytest

from browser import opened
from hetskew.report import page
from hetskew.report.packing import packed

pytestmark = pytest.mark.slow


def test_columns_unpack_as_they_were(tmp_path):
    numbers = {
        "empty": np.array([], int),
        "constant": np.full(3, -1),
        "narrow": np.array([-128, 127, 10], np.int8),
        "edges": np.array([0, 255, 256, 65_536], np.uint32),
        "wide": np.array([2**40, -(2**33), 0]),
        "fractions": np.array([0.5, 2]),
    }
    texts = {
        "names": pd.Series(["处理\n", None, "</script>", "处理\n"], dtype="str"),
        "kinds": pd.Series(["G", "A", None], dtype="category"),
        "absent": pd.Series([np.nan, np.nan]),
        "none": pd.Series([], dtype="str"),
    }
    text = '<meta charset="utf-8"><p>{{ data }}</p><script>{% include "search.js" %}</script>'
    html = page.templates().from_string(text).render(data=packed([numbers, texts, None]))
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    with opened(tmp_path / "page.html") as browser:
        unpacked = browser.execute_script('return unpack(document.querySelector("p"))')
    assert unpacked == [
        {name: values.tolist() for name, values in numbers.items()},
        {
            "names": ["处理\n", "", "</script>", "处理\n"],
            "kinds": ["G", "A", ""],
            "absent": ["", ""],
            "none": [],
        },
        None,
    ]
