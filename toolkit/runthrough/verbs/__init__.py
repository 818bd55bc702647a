"""`Project`'s methods, a group a file. Each only wires rooms together, and loads them when first called."""
