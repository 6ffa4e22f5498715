"""The source reader of every language: it evaluates Python, and what it cannot becomes IR."""
