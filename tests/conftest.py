import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["support.hub"]

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Parallel test workers share the cores, and threads that wait for each other would spin.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def speech():
    """The folder of real speech beside the checkout."""
    folder = Path(os.environ.get("PHOASR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real speech at {folder}; set PHOASR_DATA")
    return folder
