"""The code around the model damaged what went in or came out."""
