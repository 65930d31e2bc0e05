"""Find and import users' classes, and the files beside them."""
