"""The GLASS study of Bhanu and Krawiec: its runs, statistics and figures."""

from evofeat.experiments.glass.findings import claims

__all__ = ["claims"]
