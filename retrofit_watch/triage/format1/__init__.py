"""The JSON files that the TUI kept up to commit 75320ea, merged into the store."""
