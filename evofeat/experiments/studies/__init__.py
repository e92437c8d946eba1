"""One folder a study: its runs, its claims, and the analysis that only it needs."""
