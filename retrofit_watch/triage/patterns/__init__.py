"""Cards grouped by their cause, and whether each cause was mended and stayed so."""
