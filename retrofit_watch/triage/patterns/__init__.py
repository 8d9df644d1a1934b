"""Groups cards by their cause, and judges whether each cause was mended and stayed mended."""
