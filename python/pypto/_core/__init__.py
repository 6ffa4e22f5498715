"""What the Python languages share: source, diagnostics, IR, options, the cache and calls."""

from . import clash

clash.check()
