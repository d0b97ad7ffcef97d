"""The statistical models. They take arrays and know nothing of files."""
