"""What the hook program does when a host starts a session, sends a prompt, ends a turn or ends the session."""
