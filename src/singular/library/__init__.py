"""The skills on this machine: their folders, their index, and the policy on their use."""
