"""The command line: flags and configuration, the wiring, and the subcommands."""
