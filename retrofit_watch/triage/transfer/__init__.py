"""Runs, entries and cards between machines. `export` and `import` both go through a `Parcel`."""
