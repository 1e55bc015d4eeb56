"""Users' tables, read as text cells that keep the file's row numbers."""
