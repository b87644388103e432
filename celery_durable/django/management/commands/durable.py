"""`manage.py durable ...` is `celery durable ...`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace
from typing import Any

import click
from django.core.management.base import BaseCommand, CommandError, CommandParser

from celery_durable.cli import durable
from celery_durable.runtime.runtime import runtime_of


class Command(BaseCommand):
    help = "Manage durable tasks."
    requires_system_checks = ()

    def run_from_argv(self, argv: list[str]) -> None:
        # Django has acted on these two already.
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--settings")
        parser.add_argument("--pythonpath")
        _run(parser.parse_known_args(argv[2:])[1], argv[0])

    def print_help(self, prog_name: str, subcommand: str) -> None:
        _run(["--help"], prog_name)

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("args", nargs=argparse.REMAINDER)

    def handle(self, *args: str, **options: Any) -> None:
        """For `call_command`, which must not end the process."""
        try:
            with (
                redirect_stdout(options.get("stdout") or sys.stdout),
                redirect_stderr(options.get("stderr") or sys.stderr),
            ):
                _run(args, "manage.py", standalone_mode=False)
        except click.ClickException as error:
            raise CommandError(error.format_message(), returncode=error.exit_code) from None


def _run(args: Sequence[str], program: str, **options: Any) -> None:
    durable.main(args, f"{program} durable", obj=SimpleNamespace(app=runtime_of().app), **options)
