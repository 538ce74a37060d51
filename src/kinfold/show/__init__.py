"""Sections, and the ways to render them."""
