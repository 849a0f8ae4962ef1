"""Run the command line in this process."""

import json

from nbcore.cli.main import run_command_line


def run_json_command(capsys, *arguments):
    """Assert that the command `arguments` succeeds with `--json`, and return its output."""
    assert run_command_line([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
