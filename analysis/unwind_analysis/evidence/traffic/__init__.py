"""Read recorded requests, and keep of them only what the code already names."""
