"""One module per format. Any `Reader` defined under this package is found by itself."""
