"""The meta-analysis as a reader sees it."""
