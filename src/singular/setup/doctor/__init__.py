"""The checks behind `singular doctor`."""
