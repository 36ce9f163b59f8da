"""The experiments of KPZ, BEHZ and MG, repeated."""
