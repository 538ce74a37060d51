"""The methods that cluster rows, and their results."""
