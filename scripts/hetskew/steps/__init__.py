"""One task of each step that takes a batch: from files, through the library, to files."""
