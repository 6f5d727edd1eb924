"""Installing, updating and removing Singular itself, and its entries in hosts' files."""
