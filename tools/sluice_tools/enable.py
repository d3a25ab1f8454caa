"""Runs `sluice enable`."""

from .activation import set_activation
from .command import run_subcommand

run_subcommand("enable", lambda arguments: set_activation("enable", arguments))
