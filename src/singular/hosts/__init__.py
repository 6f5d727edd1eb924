"""The agent programs that Singular works in, one module or package each."""
