"""The exceptions of the source reader."""

from ._exceptions import *  # noqa: F403
