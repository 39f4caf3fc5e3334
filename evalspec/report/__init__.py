"""A result and its sign-offs to the terminal, HTML, PDF, Markdown and JUnit."""
