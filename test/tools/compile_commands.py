"""Converts the output of `make --dry-run V=1` to a compilation database, so that clang-tidy needs no build."""

import json
import os
import re
import sys

COMPILE_COMMAND = re.compile(r"^\s*(\S.* -c (\S+\.c) -o \S+)$", re.MULTILINE)

commands = {path: command for command, path in COMPILE_COMMAND.findall(sys.stdin.read())}
if not commands:
    sys.exit("The input contains no command that compiles a C file.")
entries = [{"directory": os.getcwd(), "file": path, "command": command} for path, command in commands.items()]
json.dump(entries, sys.stdout, indent=1)
