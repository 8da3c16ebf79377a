"""The streamrec command."""
