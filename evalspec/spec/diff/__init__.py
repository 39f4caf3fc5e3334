"""What a change to the specs makes easier to pass. Whatever cannot be shown to be harmless counts as easier."""
