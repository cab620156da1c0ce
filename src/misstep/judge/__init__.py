"""Models and coding agents as readers: what they are shown, and what is made of their answers."""
