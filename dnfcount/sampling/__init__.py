"""Two samplers (`naive`, `karp_luby`) and the budget rules (`adaptive`, `fixed`) for them."""
