"""Profiles, the cost model and the autotuner. docs/how-to/profile.md is the manual."""

from .profile import Summary, model
from .traces import analyze, merge, report

__all__ = ["Summary", "analyze", "merge", "model", "report"]
