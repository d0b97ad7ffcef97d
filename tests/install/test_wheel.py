"""The wheel works with no checkout: as a command, as a module, and beside a clone."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from install import venvs
from shared_data import ROOT

pytestmark = pytest.mark.slow

MODULE = """
import hetskew

configfile: "config.yaml"

module allelic:
    snakefile: {snakefile}
    config: config

use rule * from allelic
"""


@pytest.fixture
def package(installed):
    (folder,) = installed.glob("lib/*/site-packages/hetskew")
    return folder


@pytest.fixture
def url(package):
    """The workflow on a web server, which is how the catalog's snakedeploy refers to it."""
    handler = partial(SimpleHTTPRequestHandler, directory=package / "bundle")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/workflow/Snakefile"
        server.shutdown()


def test_the_demo_runs(installed, package, tmp_path):
    processes = venvs.trace(tmp_path, installed / "bin/hetskew", *venvs.SHORT_DEMO)
    assert venvs.libraries(processes) == {package}
    venvs.check_demo(tmp_path)


@pytest.mark.parametrize("source", ["package", "url"])
def test_it_runs_as_a_module(installed, url, source, tmp_path):
    venvs.write_tiny_study(tmp_path)
    snakefile = repr(url) if source == "url" else "hetskew.snakefile()"
    (tmp_path / "Snakefile").write_text(MODULE.format(snakefile=snakefile))
    venvs.run(tmp_path, installed / "bin/snakemake", "counts", "--cores", 1)
    venvs.check_tiny_study(tmp_path)


def test_a_clones_library_wins_over_the_installed_one(installed, tmp_path):
    venvs.write_tiny_study(tmp_path)
    clone = ["--snakefile", ROOT / "workflow/Snakefile"]
    processes = venvs.trace(tmp_path, installed / "bin/snakemake", "counts", "--cores", 1, *clone)
    assert 0 < len(venvs.jobs(processes)) < len(processes)
    assert venvs.libraries(processes) == {ROOT / "scripts/hetskew"}
