"""The application that joins monitors, retrieval and policy."""
