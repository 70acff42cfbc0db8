"""The README's session with a network. ``.ci/run`` runs its other examples."""

import doctest
from pathlib import Path

import pytest

README = Path(__file__).parents[1] / "README.md"


@pytest.mark.usefixtures("example_files")
def test_the_first_screen_runs():
    text = README.read_text("utf-8").replace("```", "")
    session = doctest.DocTestParser().get_doctest(text, {}, README.name, None, 0)
    n_failed, n_tried = doctest.DocTestRunner().run(session)
    assert n_tried and not n_failed
