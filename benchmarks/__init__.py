"""`make bench`: ratios from interleaved runs. Nothing here is a test."""
