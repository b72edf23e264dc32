"""Asks for the labels that are worth most, within a daily allowance. Imported only when configured."""
