"""Settings, the hardened environment, and the files that Singular keeps."""
