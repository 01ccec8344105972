"""What Active Record reads and writes."""
