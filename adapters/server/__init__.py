"""A running server, spoken to through the OpenAI API."""
