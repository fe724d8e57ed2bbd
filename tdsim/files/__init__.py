"""Reading and writing. This package trades worlds and plain data; it knows nothing of settings."""
