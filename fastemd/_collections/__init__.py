"""Collections of problems, laid out for the core: what `batch`, `pairwise` and `nearest` build on."""
