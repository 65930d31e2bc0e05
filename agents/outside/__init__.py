"""Bots in processes of their own: any language, ACPC, and isolated Python."""
