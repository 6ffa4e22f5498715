"""The toolkit's commands."""

import argparse
import sys

from .._core.errors import Error
from .traces import analyze, merge, report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pypto.toolkit")
    commands = parser.add_subparsers(dest="command", required=True)
    analyzer = commands.add_parser("analyze", help="summarise a swimlane, or an output folder")
    analyzer.add_argument("path")
    merger = commands.add_parser("merge", help="put several swimlanes on one timeline")
    merger.add_argument("paths", nargs="+")
    merger.add_argument("-o", "--out", required=True)
    reporter = commands.add_parser("report", help="write the page of one output folder, or of two")
    reporter.add_argument("folder")
    reporter.add_argument("other", nargs="?")
    reporter.add_argument("-o", "--out")
    given = parser.parse_args()
    try:
        if given.command == "analyze":
            print(analyze(given.path))
        elif given.command == "report":
            print(report(given.folder, given.other, given.out))
        else:
            merge(given.paths, given.out)
    except Error as error:
        sys.exit(f"pypto.toolkit: {error}")


if __name__ == "__main__":
    main()
