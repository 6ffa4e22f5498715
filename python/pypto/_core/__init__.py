"""What the Python languages share: source, diagnostics, IR, options, the cache and calls."""

from ptoc import _clash

_clash.check()
