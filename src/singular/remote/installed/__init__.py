"""What this machine keeps of third-party skills: pins, install records, the lock and the store."""
