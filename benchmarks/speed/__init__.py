"""Timings of Cyclotome and its peers, and the page that is made from them."""
