"""Measurements of the product. Each module has `main(argv)`."""
