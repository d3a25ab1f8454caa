"""Runs `sluice disable`."""

from .activation import set_activation
from .command import run_subcommand

run_subcommand("disable", lambda arguments: set_activation("disable", arguments))
