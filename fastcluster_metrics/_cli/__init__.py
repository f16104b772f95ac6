"""The command line: arguments, file readers and output."""
