"""Everything that a person or another program reads. The only user of rich and matplotlib."""
