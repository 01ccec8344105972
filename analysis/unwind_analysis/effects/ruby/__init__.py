"""The effects of Ruby, Rails and their gems."""
