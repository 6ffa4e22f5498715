"""Tells a build system where ptoc is installed."""

import argparse
import os

from . import cmake_dir, prefix, toolkit_dir

_FOLDERS = {
    "--prefix": prefix(),
    "--cmake-dir": cmake_dir(),
    "--pkgconfig-dir": os.path.join(prefix(), "lib", "pkgconfig"),
    "--include-dir": os.path.join(prefix(), "include"),
    "--toolkit-dir": toolkit_dir(),
}

parser = argparse.ArgumentParser(prog="python -m ptoc", description=__doc__)
choice = parser.add_mutually_exclusive_group(required=True)
for flag, folder in _FOLDERS.items():
    choice.add_argument(flag, dest="folder", action="store_const", const=folder)
print(parser.parse_args().folder)
