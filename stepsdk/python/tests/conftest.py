import os
import subprocess

import pytest

from harness import ROOT, Workspace


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The folder of the built stepmesh command and the shop's teams."""
    folder = tmp_path_factory.mktemp("bin")
    teams = [f"./teams/{team}" for team in ("orders", "returns", "inventory", "finance")]
    subprocess.run(
        ["go", "build", "-o", f"{folder}{os.sep}", "./coordinator/cmd/stepmesh", *teams], cwd=ROOT, check=True
    )
    return folder


@pytest.fixture
def work(tmp_path, programs):
    workspace = Workspace(tmp_path, programs)
    yield workspace
    workspace.close()
