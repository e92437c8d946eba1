"""The study of one equation as a model (notebooks 07 and 08): recovery, accuracy and size."""
