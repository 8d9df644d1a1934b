"""Outside programs: `claude`, the editor and git."""
