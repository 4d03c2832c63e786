"""The step protocol of docs/protocol.md. Nothing here knows of behave."""
