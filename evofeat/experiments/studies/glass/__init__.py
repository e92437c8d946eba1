"""Bhanu and Krawiec's study of coevolution on GLASS (notebook 04)."""
