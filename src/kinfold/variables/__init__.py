"""The methods that cluster variables, and their results."""
