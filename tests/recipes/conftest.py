import contextlib

import pytest

from tests.support.rig import Rig


@pytest.fixture
def rig():
    """Its app becomes the current one, which the recipes' tasks and sends use."""
    with contextlib.closing(Rig("memory://")) as rig:
        yield rig


@pytest.fixture
def printed(capsys):
    """Gives the lines that the stand-ins have printed since it was last called."""

    def new_lines():
        return capsys.readouterr().out.splitlines()

    return new_lines
