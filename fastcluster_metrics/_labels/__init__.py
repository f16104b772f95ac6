"""From whatever a user holds to integer codes."""
