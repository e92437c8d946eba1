"""Datasets, baselines, stored runs, statistics and figures for the studies.

Import from the submodules: this file loads nothing, so that a worker pays only for what it runs.
"""
