"""Running prompt, script, hybrid and composite skills."""
