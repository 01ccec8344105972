"""Libraries that authenticate requests or limit their rate."""
