"""A throw-away home full of sessions, for `--demo` and the screenshots."""
