"""What is stored of each run's assessment, and of what people and judges have said of it."""
