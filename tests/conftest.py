from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings that sits beside the checkout."""
    if not (SHARED / "corpora").is_dir():
        pytest.skip("needs the real recordings in ../shared")
    return SHARED
