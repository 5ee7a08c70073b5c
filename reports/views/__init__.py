"""The files that are drawn from the scores: the page, Markdown, JUnit XML and the badge."""
