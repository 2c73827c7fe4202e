"""Training on sets of any size: survey the points, build parts on workers, fuse them as a tree."""
