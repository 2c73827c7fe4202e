"""Lists of numbers in options."""


def split_numbers(text: str) -> list[float]:
    """The numbers between commas or spaces; none if any of it is not a number."""
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        return []
