"""What third-party skills must pass: references, gates, the sanitizer and folder inspection. Nothing here does I/O."""
