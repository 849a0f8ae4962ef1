"""Entry point for `python -m nbcore`."""

from nbcore.cli.main import main

main()
