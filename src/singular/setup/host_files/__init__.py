"""Which files of hosts Singular writes in, and its record of them."""
