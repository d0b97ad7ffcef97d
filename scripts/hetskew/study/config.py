"""The study's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from hetskew import limits, project_root
from hetskew.errors import AnyPath, InputError, Problems, listing, nearest
from hetskew.formats.decoding import read_text
from hetskew.study.schema import conform, properties

LOCAL_CONFIG = "config.yaml"


class _StrictLoader(yaml.SafeLoader):
    """Refuses a key given twice, where YAML would quietly keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: AnyPath) -> dict[str, Any]:
    fix = "write one `key: value` a line, with a space after the colon, and no tabs"
    try:
        settings = yaml.load(read_text(path, limits.CONFIG_BYTES), _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}", f"it is not valid YAML: {error.problem}", fix) from error
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(path, f"it is not valid YAML: {error}", fix) from error
    if not isinstance(settings or {}, dict):
        raise InputError(path, "it does not hold settings", fix)
    return settings or {}


def demo_config() -> dict[str, Any]:
    demo = read_config(project_root() / "config" / "config.yaml")
    return {**demo, "samples": str(project_root() / demo["samples"])}


def resolve_config(
    given: Mapping[str, Any], where: str, problems: Problems, *, is_whole: bool
) -> tuple[dict[str, Any], bool]:
    """The settings with their defaults, and whether they are the demo's.

    Unless they are a whole study's, the given settings change those of ./config.yaml or, failing
    that, of the demo.
    """
    if not is_whole and Path(LOCAL_CONFIG).is_file():
        where = LOCAL_CONFIG if not given else f"{where} or {LOCAL_CONFIG}"
        with problems.noted():
            given = {"samples": None, **read_config(LOCAL_CONFIG), **given}
        problems.raise_any()
    demo = demo_config()
    if not given.keys() & {"samples", "variants", "reference"}:
        given = {**demo, **given}
    known = properties("config")
    for key in given:
        if key not in known:
            close = nearest(str(key), known, cutoff=0.5)
            fix = f"did you mean `{close}`? If not, remove it" if close else "remove it"
            problems.add(where, f"`{key}` is not a setting", fix)
    config = conform(given, "config", where, problems)
    if not config["samples"]:
        problems.add(where, "`samples` is not set", "set it to the path of the sample sheet")
    if config["min_classes"] > config["max_classes"]:
        pair = listing(f"{key} is {config[key]}" for key in ("min_classes", "max_classes"))
        problems.add(where, pair, "make min_classes no greater than max_classes")
    sheet = config["samples"]
    return config, bool(sheet) and Path(sheet).resolve() == Path(demo["samples"])
