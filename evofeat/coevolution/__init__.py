"""Bhanu and Krawiec's feature construction: plain and coevolutionary GP around C4.5."""
