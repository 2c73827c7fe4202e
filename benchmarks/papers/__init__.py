"""The experiments of Butakoff and Frangi (2006) and Cootes and Taylor (2001), on real data."""
