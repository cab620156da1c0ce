"""Find short conjunctions that separate the failed runs from the passed, and propose each as a rule."""
