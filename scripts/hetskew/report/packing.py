"""Put data into the page, compressed, and no more of it than there is room for.

The data are one line of JSON, followed by the bytes of its columns. search.js unpacks them.
"""

import gzip
import json
from base64 import b64encode
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

_MARGIN = 0.95


def packed(content: Any) -> str:
    """Give the content gzipped and in base64.

    NumPy arrays unpack as lists. A Series unpacks as a list of texts, with "" for a missing one.
    """
    columns = bytearray()

    def column(values: Any) -> Any:
        if isinstance(values, pd.Series):
            codes, texts = values.factorize()
            texts = ["", *texts.astype("str").tolist()]
            return {"packedAs": "texts", "codes": codes + 1, "texts": texts}
        if values.dtype.kind not in "iu" or not len(values):
            return values.tolist()
        # All the lowest bytes come first, and then the next, since like bytes compress best.
        least, start = int(values.min()), len(columns)
        above = (values.astype(np.int64) - least).astype("<u8")
        width = (int(above.max()).bit_length() + 7) // 8
        columns.extend(above.view(np.uint8).reshape(-1, 8)[:, :width].tobytes(order="F"))
        return {"packedAs": "numbers", "at": [start, len(values), width, least]}

    line = json.dumps(content, separators=(",", ":"), default=column).encode()
    return b64encode(gzip.compress(line + b"\n" + columns, compresslevel=4, mtime=0)).decode()


def packed_within(content: Callable[[float], Any], amount: float, room: float) -> str:
    """Pack `content(amount)`, with the amount lowered until that fits."""
    while len(text := packed(content(amount))) > room and amount >= 1:
        amount *= _MARGIN * room / len(text)
    return text
