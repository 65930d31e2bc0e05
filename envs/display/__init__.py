"""Episodes and charts as plain data, and a table drawn as text or as a picture."""
