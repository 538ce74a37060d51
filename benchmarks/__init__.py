"""kinfold beside its peers. Run `make bench`, or `make bench ONLY=agglomerate`."""
