"""The oldest versions that the package allows are the ones that tox tests."""

from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parents[2]


def read(name):
    parser = ConfigParser(interpolation=None)
    parser.read(ROOT / name, encoding="utf-8")
    return parser


def test_tox_pins_every_floor():
    setup, oldest = read("setup.cfg"), read("tox.ini")["testenv:oldest"]
    options, extras = setup["options"], setup["options.extras_require"]
    floors = " ".join([options["install_requires"], extras["postgres"], extras["mysql"]]).split()

    assert {floor.replace(">=", "==") for floor in floors} <= set(oldest["deps"].split())
    assert options["python_requires"].replace(">=", "python") == oldest["base_python"]
