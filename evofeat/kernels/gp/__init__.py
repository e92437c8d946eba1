"""Genetic programming on prefix trees: operators, evaluation, selection and breeding."""
