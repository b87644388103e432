import contextlib

import pytest

from tests.support.rig import RiggedHarness
from tests.support.verifying import Verifying


@pytest.fixture
def rig():
    """Its app becomes the current one, which the recipes' tasks and sends use."""
    with contextlib.closing(RiggedHarness("memory://")) as rig:
        rig.runtime.hooks.append(verifying := Verifying(rig))
        yield rig
    assert (verifying.found, verifying.missed) == ([], [])


@pytest.fixture
def printed(capsys):
    """Gives the lines that the stand-ins have printed since it was last called."""

    def new_lines():
        return capsys.readouterr().out.splitlines()

    return new_lines
