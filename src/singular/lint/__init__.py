"""The checks behind `singular lint`."""
