"""The `tachisto` console command."""

import os
import sys

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

from tachisto import __version__

PROJECT_APPS = ("psychophysics", "models_app", "tachisto")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tachisto.settings"
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_format_command_overview())
    elif sys.argv[1:] == ["--version"]:
        print(__version__)
    else:
        execute_from_command_line(["tachisto", *sys.argv[1:]])


def _format_command_overview() -> str:
    django.setup()
    commands = sorted(command for command in get_commands().items() if command[1] in PROJECT_APPS)
    lines = [f"  {name:<17}{load_command_class(app, name).help}" for name, app in commands]
    footer = "`tachisto COMMAND --help` gives a command's options. Start with `tachisto demo`."
    return "\n".join(["usage: tachisto COMMAND [options]", "", *lines, "", footer])
