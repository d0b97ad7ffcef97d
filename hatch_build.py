"""Bundles the workflow inside the wheel's package, laid out as it is in a clone."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleWorkflow(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        steps = [f"scripts/{path.name}" for path in Path(self.root, "scripts").glob("*.py")]
        for path in ["config", "envs", "profiles", "workflow", *steps]:
            build_data["force_include"][path] = f"hetskew/bundle/{path}"
