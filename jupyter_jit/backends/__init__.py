"""Back ends: IR to something callable."""
