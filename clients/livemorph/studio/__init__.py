"""The studio: a web page to watch the live model and to teach it."""
