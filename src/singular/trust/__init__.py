"""The checks on third-party skills: references, gates, the sanitizer and inspection. None does I/O."""
