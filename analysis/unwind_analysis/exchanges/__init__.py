"""What each framework does with a request: the order of its chain, its inputs, responses and errors."""
