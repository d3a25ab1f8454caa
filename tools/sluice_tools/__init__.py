"""The subcommands of `sluice` that are written in Python. Each is the module with the subcommand's name."""
