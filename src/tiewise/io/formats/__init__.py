"""A reader per file format. A reader's libraries load only when such a file is opened."""
