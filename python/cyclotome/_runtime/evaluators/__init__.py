"""What an array computes with: keys, or else a dry run that only takes notes."""
